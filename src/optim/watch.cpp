#include "gradus/optim/watch.hpp"

#include <utility>

namespace gradus::optim {
namespace {

std::string shown(double value) {
  return rounded_text(value, 9);
}

Tensor parameter_named(const nn::Module& model, std::string_view key) {
  std::vector<std::string> known;
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (name == key) {
      return parameter;
    }
    known.push_back(name);
  }
  throw_unknown_name("parameter", key, known);
}

// Row-major, from the brackets of "1.weight[3,5]".
Index position_in(const Shape& shape, std::string_view weight) {
  const std::size_t open = weight.find('[');
  throw_unless(open != std::string_view::npos && weight.ends_with(']'), "watch: '", weight,
               "' must end in a position, in brackets, within the shape ", shape);
  const std::string_view list = weight.substr(open + 1, weight.size() - open - 2);
  const auto words = list.empty() ? std::vector<std::string>() : split_text(list, ',');
  throw_unless(std::ssize(words) == shape.size(), "watch: '", weight,
               "' needs one index for each axis of the shape ", shape);
  Index position = 0;
  for (Index axis = 0; axis < shape.size(); ++axis) {
    const double index = parse_number(words[axis], "watch: an index must be a whole number");
    const auto size = static_cast<double>(shape[axis]);
    throw_unless(index >= 0 && index < size && index == std::floor(index), "watch: '", weight,
                 "' is no position in the shape ", shape, "; indices count from 0");
    position = position * shape[axis] + static_cast<Index>(index);
  }
  return position;
}

}  // namespace

std::string to_text(const WatchedStep& step) {
  const ExplainedStep& explained = step.explained;
  std::string text = concat_text("step ", step.step, ": x = ", shown(explained.before),
                                 ", g = ", shown(explained.gradient), "\n");
  if (step.unclipped_gradient != explained.gradient) {
    text += concat_text("  clipping made g from ", shown(step.unclipped_gradient), "\n");
  }
  if (step.lr != step.base_lr) {
    text += concat_text("  the schedule made lr = ", step.base_lr, " * ",
                        shown(step.lr / step.base_lr), " = ", shown(step.lr), "\n");
  }
  return concat_text(text, to_text(explained), "  training stored ", shown(step.stored), "\n");
}

Watch::Watch(const nn::Module& model, const Optimizer& optimizer, std::string_view weight,
             Listener listener)
    : optimizer_(optimizer),
      parameter_(parameter_named(model, weight.substr(0, weight.find('[')))),
      position_(position_in(parameter_.shape(), weight)),
      listener_(std::move(listener)) {
  const std::optional<std::size_t> place = optimizer.place_of(parameter_);
  throw_unless(place.has_value(), "watch: the optimizer does not train '", weight, "'");
  group_ = optimizer.group_of(*place);
  std::ranges::transform(optimizer.slots_of(*place), std::back_inserter(slots_), &Slot::name);
}

// A closure may call these two again within a step. Only the first gradient counts.
void Watch::before_clipping() {
  if (parameter_.grad().defined() && !followed_) {
    unclipped_gradient_ = element_at(parameter_.grad().array(), position_);
  }
}

void Watch::before_step() {
  if (!parameter_.grad().defined() || followed_) {
    return;
  }
  followed_ = std::make_shared<Followed>(parameter_, position_);
  optimizer_.follow(followed_);
  step_ = {
      .step = optimizer_.steps_taken() + 1,
      .unclipped_gradient = std::exchange(unclipped_gradient_, {}).value_or(followed_->gradient),
      .base_lr = optimizer_.base_lr(group_),
      .lr = optimizer_.lr(group_)};
}

void Watch::after_step() {
  if (const std::shared_ptr<Followed> followed = std::exchange(followed_, {})) {
    step_.explained = explain_step(optimizer_, *followed);
    step_.stored = followed->of(parameter_);
    listener_(step_);
  }
}

}  // namespace gradus::optim
