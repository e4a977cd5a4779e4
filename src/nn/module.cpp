#include "gradus/nn/module.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "autograd/observer.hpp"
#include "gradus/autograd/capture.hpp"
#include "nn/layer_error.hpp"

namespace gradus::nn {
namespace {

template <class Visit>
void walk(const std::string& prefix, Module& module, const Visit& visit) {
  visit(prefix, module);
  for (const Module::Child& child : module.children()) {
    walk(prefix + child.name + ".", *child.module, visit);
  }
}

Tensor forward_naming_errors(Module& module, const Tensor& x) try {
  const RandomState random_before = random_state();
  Tensor y = module.forward(x);
  refuse_draws_since(random_before);
  return y;
} catch (const LayerError&) {
  throw;
} catch (const Error& error) {
  throw LayerError(error, module);
}

}  // namespace

Module::Module() : state_(std::make_shared<State>()) {}

Module& Module::operator=(const Module& other) {
  if (this != &other) {
    throw_unless(!state_->is_child,
                 "a part of a model cannot be assigned to; use Sequential::replace");
    state_ = other.state_;
  }
  return *this;
}

// Each of the two defaults calls the other, so a module may override either.
Tensor Module::forward(const Tensor& x) {
  thread_local const Module* relaying = nullptr;
  throw_unless(relaying != this, describe(),
               ": this module does not override forward(const Tensor&)");
  struct Restore {
    ~Restore() { relaying = outer; }
    const Module* outer;
  };
  const Restore restore{std::exchange(relaying, this)};
  const std::vector<Tensor> outputs = forward_all({x});
  throw_unless(outputs.size() == 1, describe(), ": this module gives ", outputs.size(),
               " outputs; call forward_all");
  return outputs[0];
}

std::vector<Tensor> Module::forward_all(const std::vector<Tensor>& inputs) {
  throw_unless(inputs.size() == 1, describe(), ": there are ", inputs.size(),
               " inputs, but this module takes one; for several, override forward_all");
  return {(*this)(inputs[0])};
}

Tensor Module::operator()(const Tensor& x) {
  if (is_capturing()) {
    return forward_naming_errors(*this, x);
  }
  Tensor y = forward(x);
  if (state_->hook) {
    state_->hook(y);
  }
  return y;
}

void Module::for_each_module(const std::function<void(const std::string&, Module&)>& visit) const {
  walk("", const_cast<Module&>(*this), visit);  // a handle's constness does not reach its state
}

std::vector<std::pair<std::string, Tensor>> Module::named_parameters() const {
  std::vector<std::pair<std::string, Tensor>> found;
  std::set<const Array*> seen;
  for_each_module([&](const std::string& prefix, Module& module) {
    for (const Member& member : module.state_->members) {
      if (member.is_parameter && seen.insert(&member.value.array()).second) {
        found.emplace_back(prefix + member.name, member.value);
      }
    }
  });
  return found;
}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> found;
  for (const auto& [name, value] : named_parameters()) {
    found.push_back(value);
  }
  return found;
}

TensorMap Module::state_dict() const {
  TensorMap found;
  for_each_module([&](const std::string& prefix, Module& module) {
    for (const Member& member : module.state_->members) {
      found.emplace(prefix + member.name, member.value);
    }
  });
  return found;
}

void Module::train(bool training) {
  state_->training = training;
  for (const Child& child : children()) {
    child.module->train(training);
  }
}

bool Module::is_training() const {
  return state_->training && !is_capturing();
}

void Module::freeze(bool frozen) {
  for_each_module(
      [&](const std::string& /*prefix*/, Module& module) { module.state_->frozen = frozen; });
  for (const Tensor& parameter : parameters()) {
    parameter.requires_grad_(!frozen);
  }
}

void Module::zero_grad() {
  for (const Member& member : state_->members) {
    member.value.zero_grad();
  }
  for (const Child& child : children()) {
    child.module->zero_grad();
  }
}

void Module::to(DType dtype) {
  throw_unless(is_floating(dtype), "to: a module must be f32 or f64, not ", dtype);
  for (const auto& [name, value] : state_dict()) {
    if (is_floating(value.dtype()) && value.dtype() != dtype) {
      const Tensor converted = value.detach().to(dtype).requires_grad_(value.requires_grad());
      if (value.is_leaf()) {
        if (value.grad().defined()) {
          converted.set_grad(value.grad());
        }
        value.requires_grad_(false);  // so that backward refuses a graph made before this
      }
      value.become(converted);
    }
  }
}

void Module::check_new_name(const std::string& name) const {
  throw_unless(!name.empty() && name.find('.') == std::string::npos,
               "a module's part needs a name with no dot, but it is '", name, "'");
  const auto has_name = [&](const auto& part) { return part.name == name; };
  throw_unless(std::none_of(state_->members.begin(), state_->members.end(), has_name) &&
                   !state_->child_places.contains(name),
               "this module already has a part named '", name, "'");
}

Tensor Module::register_parameter(const std::string& name, const Tensor& value) {
  if (value.defined()) {
    check_new_name(name);
    throw_unless(value.is_leaf(), "the parameter '", name,
                 "' is the result of an op on other parameters; detach() it");
    state_->members.push_back({name, value.requires_grad_(), true});
  }
  return value;
}

Tensor Module::register_buffer(const std::string& name, const Tensor& value) {
  if (value.defined()) {
    check_new_name(name);
    state_->members.push_back({name, value, false});
  }
  return value;
}

void Module::register_child(Child child, bool replaces) {
  if (!replaces) {
    check_new_name(child.name);
  }
  child.module->for_each_module([&](const std::string& /*prefix*/, Module& module) {
    throw_unless(module.state_ != state_, "a module cannot contain itself");
  });
  child.module->state_->is_child = true;
  std::vector<Child>& all = state_->children;
  const auto [place, is_new] = state_->child_places.emplace(child.name, all.size());
  (is_new ? all.emplace_back() : all[place->second]) = std::move(child);
}

EvalMode::EvalMode(Module& model) {
  model.for_each_module([&](const std::string& /*prefix*/, Module& module) {
    modes_.emplace_back(&module, module.state_->training);
  });
  model.eval();
}

EvalMode::~EvalMode() {
  for (const auto& [module, training] :
       modes_) {  // parents first, so that children have the last word
    module->train(training);
  }
}

}  // namespace gradus::nn
