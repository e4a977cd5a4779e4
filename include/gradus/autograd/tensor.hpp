#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "gradus/array/array.hpp"

namespace gradus {

struct Node;
class Operand;

/// An array with a history. It is a handle: copies share the values and the gradient.
class Tensor {
 public:
  /// An undefined tensor, as for "no bias". Using it is an error.
  Tensor() = default;
  Tensor(Array values);

  bool defined() const { return state_ != nullptr; }
  const Shape& shape() const { return array().shape(); }
  const Strides& strides() const { return array().strides(); }
  DType dtype() const { return array().dtype(); }
  Index dim() const { return shape().size(); }
  Index numel() const { return array().numel(); }
  Index size(Index axis) const { return shape()[resolve_axis("size", axis, shape())]; }

  /// Whether both are handles of the same tensor.
  bool is_same(const Tensor& other) const { return state_ == other.state_; }

  // Values out, converted to T, in row-major order.

  template <class T = double>
  T item() const {
    throw_unless(numel() == 1, "item: the tensor must have one element, but its shape is ",
                 shape());
    array().check_readable("item");
    return with_type(dtype(), [&]<class Own>(Own) { return static_cast<T>(*array().data<Own>()); });
  }

  template <class T>
  std::vector<T> to_vector() const {
    array().check_readable("to_vector");
    const Array values = array().to(dtype_of<T>()).contiguous();
    return std::vector<T>(values.data<Stored<T>>(), values.data<Stored<T>>() + numel());
  }

  /// The elements themselves. The tensor must be contiguous, and of type T.
  template <class T>
  std::span<const T> span() const {
    static_assert(std::is_same_v<T, Stored<T>>, "no tensor holds this type");
    throw_unless(dtype() == dtype_of<T>(), "span: the tensor is ", dtype(), ", not ",
                 dtype_of<T>());
    throw_unless(array().is_contiguous(), "span: the tensor is not row-major; call contiguous()");
    array().check_readable("span");
    return {array().data<T>(), static_cast<std::size_t>(numel())};
  }

  // Autograd.

  bool requires_grad() const { return defined() && state_->node != nullptr; }

  /// Makes this a leaf that `backward` computes a gradient for, or stops that.
  Tensor requires_grad_(bool wanted = true) const;

  /// Whether no recorded op made this tensor.
  bool is_leaf() const;

  /// Keeps the gradient of a tensor that is not a leaf.
  Tensor retain_grad() const;

  /// The sum of the gradients since `zero_grad`; undefined if there were none.
  Tensor grad() const;

  /// Replaces the gradient with a copy of `gradient`.
  void set_grad(const Tensor& gradient) const;

  /// Drops the gradient.
  void zero_grad() const;

  /// The same memory, with no history.
  Tensor detach() const { return array(); }

  /// Adds the gradient of this one-element tensor to every leaf that it depends on. For a larger
  /// tensor, pass the loss's gradient with respect to it. The graph is freed unless retained.
  void backward(const Tensor& gradient = {}, bool retain_graph = false) const;

  // Shapes. These return views wherever the strides allow.

  Tensor reshape(const Shape& shape) const;  ///< one size may be -1
  Tensor flatten(Index first = 0, Index last = -1) const;
  Tensor squeeze(Index axis) const;
  Tensor squeeze() const;  ///< drops every axis of size 1
  Tensor unsqueeze(Index axis) const;
  Tensor permute(const Dims& order) const;
  Tensor transpose(Index a = -2, Index b = -1) const;
  Tensor expand(const Shape& wanted) const;  ///< broadcasts; -1 keeps a size

  /// Python's `[start:stop:step]` along one axis. The step is positive.
  Tensor slice(Index axis, Index start, Index stop = std::numeric_limits<Index>::max(),
               Index step = 1) const;

  /// One position along an axis, which is dropped.
  Tensor select(Index axis, Index position) const;
  Tensor operator[](Index position) const { return select(0, position); }

  // Copies, which gradients flow through. The first two copy only if they must.

  Tensor contiguous() const;
  Tensor to(DType dtype) const;
  Tensor clone() const;

  // Reductions, over all axes by default. `keepdim` leaves the reduced axes with size 1.

  Tensor sum(const Axes& axes = {}, bool keepdim = false) const;
  Tensor mean(const Axes& axes = {}, bool keepdim = false) const;
  Tensor logsumexp(const Axes& axes = {}, bool keepdim = false) const;

  /// Divides by the count less `correction`: 1 is the sample variance, 0 the population's.
  Tensor var(const Axes& axes = {}, bool keepdim = false, Index correction = 1) const;
  Tensor std(const Axes& axes = {}, bool keepdim = false, Index correction = 1) const;

  /// The values alone, like PyTorch's `amax` and `amin`. Ties share the gradient.
  Tensor max(const Axes& axes = {}, bool keepdim = false) const;
  Tensor min(const Axes& axes = {}, bool keepdim = false) const;

  /// The first position of the extreme. Over several axes, it counts through them row-major.
  Tensor argmax(const Axes& axes = {}, bool keepdim = false) const;
  Tensor argmin(const Axes& axes = {}, bool keepdim = false) const;

  Tensor any(const Axes& axes = {}, bool keepdim = false) const;
  Tensor all(const Axes& axes = {}, bool keepdim = false) const;

  // Edits in place, seen through every view. Under `NoGrad` any tensor may be edited. Otherwise,
  // where a gradient is involved, only one that is no leaf, and has no view and no other handle.

  Tensor copy_(const Operand& source) const;
  Tensor fill_(double value) const;
  Tensor zero_() const { return fill_(0); }
  Tensor clamp_(const Operand& low, const Operand& high) const;
  Tensor operator+=(const Operand& other) const;
  Tensor operator-=(const Operand& other) const;
  Tensor operator*=(const Operand& other) const;
  Tensor operator/=(const Operand& other) const;

  /// Assigning to a temporary, as in `x[0] = y`, would change nothing: use `x[0].copy_(y)`.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) = default;

  // For those who write ops and layers.

  const Array& array() const { return state().values; }
  const std::shared_ptr<Node>& node() const { return state().node; }
  Tensor(Array values, std::shared_ptr<Node> node);

  /// How many handles of this tensor there are, those that backward functions keep included.
  Index handle_count() const { return state_.use_count(); }

  /// Makes every handle of this tensor refer to the values and history of `other`.
  void become(const Tensor& other) const { state() = other.state(); }

 private:
  struct State {
    State(Array&& given, std::shared_ptr<Node>&& history)
        : values(std::move(given)), node(std::move(history)) {}

    Array values;
    std::shared_ptr<Node> node;  // null unless a gradient is required
  };

  State& state() const {
    throw_unless(
        defined(),
        "this tensor is undefined; grad() is so until backward reaches it, and after zero_grad");
    return *state_;
  }

  std::shared_ptr<State> state_;
};

/// A tensor or a plain number, so that `2 * x` and `x * y` are the same function.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}

  template <class Number>
  requires std::is_arithmetic_v<Number> Operand(Number number)
      : tensor_(Array::empty({}, dtype_of<Wide<Number>>())), is_number_(true) {
    *tensor_.array().data<Wide<Number>>() = static_cast<Wide<Number>>(number);
  }

  const Tensor& tensor() const { return tensor_; }
  bool is_number() const { return is_number_; }

 private:
  template <class Number>
  using Wide = std::conditional_t<std::is_floating_point_v<Number>, double, Stored<Number>>;

  Tensor tensor_;
  bool is_number_ = false;
};

/// While one exists, the calling thread records no history.
class NoGrad {
 public:
  [[nodiscard]] NoGrad();
  ~NoGrad();
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;

 private:
  bool was_enabled_;
};

bool is_grad_enabled();

}  // namespace gradus
