#include "gradus/optim/optimizer.hpp"

#include <set>

#include "gradus/ops/create.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus::optim {
namespace {

double checked_rate(std::string_view name, double value) {
  throw_unless(range::non_negative.contains(value), name, " must be a number in ",
               range::non_negative, ", but it is ", value);
  return value;
}

bool has_same_bits(const Tensor& a, const Tensor& b) {
  const Array first = a.array().contiguous();
  const Array second = b.array().contiguous();
  return a.dtype() == b.dtype() &&
         std::equal(first.data(), first.data() + a.numel() * byte_size(a.dtype()), second.data());
}

std::string trained_key(std::size_t parameter) {
  return concat_text(parameter, ".trained");
}

std::string averaged_key(std::size_t parameter) {
  return concat_text(parameter, ".averaged");
}

}  // namespace

double element_at(const Array& values, Index position) {
  Index offset = 0;
  for (Index axis = values.dim() - 1; axis >= 0; --axis) {
    offset += position % values.shape()[axis] * values.strides()[axis];
    position /= values.shape()[axis];
  }
  return Tensor(values.view({}, {}, offset)).item();
}

Spec Optimizer::group_changes(std::string_view changes) {
  throw_unless(changes.find(':') == std::string_view::npos, "add_group: '", changes,
               "' names a rule; for groups with different rules, use optim::Combined");
  return changes.empty() ? Spec{} : Spec::parse(concat_text("group:", changes));
}

void Optimizer::add_parameters(const std::vector<Tensor>& parameters, double lr) {
  throw_unless(!parameters.empty(), "optimizer: there are no parameters to train");
  if (group_count() > 0 && traits().has_one_group) {
    throw_error(Spec::parse(describe()).name,
                ": it treats all parameters as one vector, so it has one group");
  }
  std::set<const Array*> earlier;
  for (const Tensor& parameter : parameters_) {
    earlier.insert(&parameter.array());
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& parameter = parameters[i];
    throw_unless(is_floating(parameter.dtype()), "optimizer: parameter ", i,
                 " must be f32 or f64, but it is ", parameter.dtype());
    throw_unless(parameter.is_leaf(), "optimizer: parameter ", i,
                 " is the result of an op, so it gets no gradient; call requires_grad_() last");
    throw_unless(!earlier.contains(&parameter.array()), "optimizer: parameter ", i,
                 " is already in another group");
  }
  for (const Tensor& parameter : parameters) {
    if (earlier.insert(&parameter.array()).second) {
      parameters_.push_back(parameter);
      groups_.push_back(group_count());
    }
  }
  base_lrs_.push_back(lr);
}

std::optional<std::size_t> Optimizer::place_of(const Tensor& parameter) const {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (parameters_[i].is_same(parameter)) {
      return i;
    }
  }
  return std::nullopt;
}

void Optimizer::zero_grad() {
  for (const Tensor& parameter : parameters_) {
    parameter.zero_grad();
  }
}

void Optimizer::step() {
  if (traits().needs_closure) {
    throw_error(describe(), ": it needs the loss itself, so call step(closure)");
  }
  train();
  update();
  end_step();
}

Tensor Optimizer::step(const Closure& closure) {
  train();
  Tensor loss = update_with(closure);
  end_step();
  return loss;
}

void Optimizer::end_step() {
  ++steps_taken_;
  followed_.clear();
}

bool Optimizer::eval() {
  if (!set_aside_.empty()) {
    return true;  // they may since have become the best epoch's
  }
  const std::vector<Tensor> averages = averaged_weights();
  for (std::size_t i = 0; i < averages.size(); ++i) {
    if (averages[i].defined() && parameters_[i].requires_grad()) {
      const Array& weights = parameters_[i].array();
      set_aside_.emplace(trained_key(i), weights.clone());
      weights.copy_from(averages[i].array());
      weights.mark_changed();
      set_aside_.emplace(averaged_key(i), weights.clone());
    }
  }
  return !set_aside_.empty();
}

void Optimizer::train() {
  for (std::size_t i = 0; !set_aside_.empty() && i < parameters_.size(); ++i) {
    const auto averaged = set_aside_.find(averaged_key(i));
    if (averaged != set_aside_.end() && parameters_[i].requires_grad() &&
        has_same_bits(parameters_[i], averaged->second)) {
      parameters_[i].array().copy_from(set_aside_.at(trained_key(i)).array());
      parameters_[i].array().mark_changed();
    }
  }
  set_aside_.clear();
}

Tensor Optimizer::update_with(const Closure& closure) {
  Tensor loss = closure();
  update();
  return loss;
}

double Optimizer::base_lr(std::size_t group) const {
  throw_unless(group < group_count(), "optimizer: there is no group ", group, " among its ",
               group_count());
  return base_lrs_[group];
}

void Optimizer::set_lr(double lr) {
  base_lrs_.assign(group_count(), checked_rate("lr", lr));
}

void Optimizer::set_lr(double lr, std::size_t group) {
  base_lr(group);  // throws if there is no such group
  base_lrs_[group] = checked_rate("lr", lr);
}

void Optimizer::set_lr_factor(double factor) {
  lr_factor_ = checked_rate("the schedule's factor", factor);
}

TensorMap Optimizer::own_state() const {
  return {{"lr", tensor(base_lrs_)},
          {"lr_factor", Operand(lr_factor_).tensor()},
          {"steps", Operand(steps_taken_).tensor()}};
}

TensorMap Optimizer::state_dict() const {
  TensorMap state = with_prefix("own.", own_state());
  state.merge(with_prefix("rule.", rule_state()));
  state.merge(with_prefix("eval.", set_aside_));
  return state;
}

void Optimizer::load_state_dict(const TensorMap& state) {
  const TensorMap own = under_prefix("own.", state);
  check_matching_tensors("the saved state is not that of this optimizer", own_state(), own);
  const std::vector<double> lrs = own.at("lr").to_vector<double>();
  for (const double lr : lrs) {
    checked_rate("the saved lr", lr);
  }
  const double factor = checked_rate("the saved lr_factor", own.at("lr_factor").item());
  const auto steps = own.at("steps").item<Index>();
  throw_unless(steps >= 0, "the saved count of steps cannot be negative, but it is ", steps);

  const TensorMap saved_aside = under_prefix("eval.", state);
  TensorMap aside;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (saved_aside.contains(trained_key(i))) {
      aside.emplace(trained_key(i), Array::empty_like(parameters_[i].array()));
      aside.emplace(averaged_key(i), Array::empty_like(parameters_[i].array()));
    }
  }
  copy_tensors("the saved state is not that of this optimizer", saved_aside, aside);

  load_rule_state(under_prefix("rule.", state));
  set_aside_ = std::move(aside);
  base_lrs_ = lrs;
  lr_factor_ = factor;
  steps_taken_ = steps;
}

}  // namespace gradus::optim
