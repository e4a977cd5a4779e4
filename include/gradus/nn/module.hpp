#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gradus/autograd/state_dict.hpp"

namespace gradus::nn {

class NextLayers;

/// Whether a copy of the layer is the same layer in every way: it adds no field to its `Handle`.
template <class Layer>
inline constexpr bool is_handle = sizeof(Layer) == sizeof(typename Layer::Handle);

/// A registered layer that is no handle. It becomes a `Layer&`, but never a second `Layer`, whose
/// fields would part from those of the one that the model holds.
template <class Layer>
class Registered {
 public:
  explicit Registered(Layer& layer) : layer_(layer) {}

  template <std::same_as<Layer> NotConst>  // a copy constructor would take a const one
  operator NotConst&() const& {
    return layer_;
  }

  operator Layer() && {
    static_assert(is_handle<Layer>,
                  "a copy would not share this module's own fields with the registered one; keep a "
                  "reference, as in `Cell& cell = register_module(...)`, or if they never change, "
                  "put `using Handle = Cell;` in its class");
    return layer_;
  }

 private:
  Layer& layer_;
};

/// A layer or a model: a function with named parameters, buffers and children.
/// Copies share their weights and their mode, but not the fields of a derived class.
class Module {
 public:
  struct Child {
    std::string name;
    std::shared_ptr<Module> module;
  };

  /// A class whose fields never change, other than through tensors and modules that it registered,
  /// names itself here. It may then be kept by value, as the library's layers are.
  using Handle = Module;

  using Hook = std::function<void(const Tensor& output)>;

  Module();
  Module(const Module&) = default;
  /// An error for a part of a model, which would go on using the old one.
  Module& operator=(const Module& other);
  virtual ~Module() = default;

  /// Override this. A module with other inputs may declare its own `forward` instead.
  virtual Tensor forward(const Tensor& x);

  /// Override this instead for several inputs or outputs. By default, each calls the other.
  virtual std::vector<Tensor> forward_all(const std::vector<Tensor>& inputs);

  /// `forward`, and then the hook.
  Tensor operator()(const Tensor& x);

  /// One line on what the module computes. Checkpoints use it to tell models apart.
  virtual std::string describe() const { return "Module"; }

  /// The parameters, the children's included. Each is listed once, even if it is shared.
  std::vector<Tensor> parameters() const;
  std::vector<std::pair<std::string, Tensor>> named_parameters() const;

  /// The parameters and buffers themselves, not copies, under PyTorch's keys: "0.weight".
  TensorMap state_dict() const;

  const std::vector<Child>& children() const { return state_->children; }

  /// Calls `visit` on this module and every one below it, with the prefix of its keys: "2.bn1.".
  void for_each_module(
      const std::function<void(const std::string& prefix, Module& module)>& visit) const;

  /// Training mode, the default, turns on dropout and batch statistics. Under `capture`, every
  /// module is in evaluation mode, and calls no hook.
  void train(bool training = true);
  void eval() { train(false); }
  bool is_training() const;

  /// A frozen module's parameters get no gradients, and its batch-norm statistics are held.
  void freeze(bool frozen = true);
  void unfreeze() { freeze(false); }
  bool is_frozen() const { return state_->frozen; }

  void zero_grad();

  /// Converts the floating parameters and buffers to f32 or f64.
  void to(DType dtype);

  /// Has `hook` called with each output. An empty one removes it.
  void set_hook(Hook hook) { state_->hook = std::move(hook); }
  const Hook& hook() const { return state_->hook; }

 protected:
  /// Each returns what it was given, to be kept in a member. An undefined tensor is left out.
  Tensor register_parameter(const std::string& name, const Tensor& value);
  Tensor register_buffer(const std::string& name, const Tensor& value);

  /// Returns the child itself. Keep one that is no handle as a reference.
  template <class Given, std::derived_from<Module> Layer = std::remove_cvref_t<Given>>
  decltype(auto) register_module(const std::string& name, Given&& layer) {
    if constexpr (is_handle<Layer>) {
      return add_child<Layer>(name, std::forward<Given>(layer));
    } else {
      static_assert(!std::is_lvalue_reference_v<Given>,
                    "the model would hold a copy, which does not share this module's own fields; "
                    "hand it over with std::move, and keep the reference that is returned");
      return Registered<Layer>(add_child<Layer>(name, std::forward<Given>(layer)));
    }
  }

  /// Takes the place of any child with the same name, if `replaces`.
  void register_child(Child child, bool replaces = false);

 private:
  struct Member {
    std::string name;
    Tensor value;
    bool is_parameter;
  };

  struct State {
    std::vector<Member> members;
    std::vector<Child> children;
    std::map<std::string, std::size_t> child_places;  // by name
    bool training = true;
    bool frozen = false;
    bool is_child = false;
    Hook hook;
  };

  template <class Layer>
  Layer& add_child(const std::string& name, Layer layer) {
    static_assert(
        !std::is_same_v<Layer, Module>,
        "a copy of a plain Module& computes nothing; use Sequential::slice, or at<Layer>()");
    const auto stored = std::make_shared<Layer>(std::move(layer));
    register_child({name, stored});
    return *stored;
  }

  void check_new_name(const std::string& name) const;

  // A shortcut for a Sequential: takes the next layers that can share this one's pass over memory,
  // and returns what their `forward`s would. Undefined if there are none. It is virtual so that a
  // program links the kernels of only the layers that it makes.
  friend class Sequential;
  virtual Tensor fuse(const Tensor& /*x*/, NextLayers& /*next*/) { return {}; }

  friend class EvalMode;
  std::shared_ptr<State> state_;
};

/// Holds a model in evaluation mode, and then gives each of its modules its own mode back.
class EvalMode {
 public:
  explicit EvalMode(Module& model);
  ~EvalMode();
  EvalMode(const EvalMode&) = delete;
  EvalMode& operator=(const EvalMode&) = delete;

 private:
  std::vector<std::pair<Module*, bool>> modes_;
};

}  // namespace gradus::nn
