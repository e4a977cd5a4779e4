#include "gradus/optim/tensor_optimizer.hpp"

#include "gradus/ops/create.hpp"
#include "gradus/runtime/memory.hpp"
#include "optim/objective.hpp"
#include "optim/state_arrays.hpp"

namespace gradus::optim {
namespace {

// The order of a sum follows the layout, so state must have the same one after a load.
Array ready_for(const Array& state, const Array& x) {
  if (state.shape() != x.shape()) {
    return state.to(x.dtype()).contiguous();
  }
  return is_laid_out_like(state, x) ? state : state.to(x.dtype()).in_order(x.memory_order());
}

// A rule chooses the shapes of its state, so only these can tell that a state is another model's.
Tensor sizes_of(const std::vector<Tensor>& parameters) {
  std::vector<Index> sizes;
  for (const Tensor& parameter : parameters) {
    sizes.push_back(parameter.dim());
    sizes.insert(sizes.end(), parameter.shape().begin(), parameter.shape().end());
  }
  return tensor(sizes);
}

}  // namespace

TensorOptimizer::TensorOptimizer(const std::vector<Tensor>& parameters,
                                 std::unique_ptr<TensorRule> rule) {
  add_rule(parameters, std::move(rule));
}

void TensorOptimizer::add_rule(const std::vector<Tensor>& parameters,
                               std::unique_ptr<TensorRule> rule) {
  rule->validate();
  add_parameters(parameters, rule->options().value("lr"));
  const std::size_t slots = rule->slots().size();
  states_.resize(this->parameters().size(),
                 {0, std::vector<Array>(slots), std::vector<double>(slots)});
  rules_.push_back(std::move(rule));
}

void TensorOptimizer::add_group(const std::vector<Tensor>& parameters, std::string_view changes) {
  std::unique_ptr<TensorRule> rule = rules_.front()->clone();
  rule->options().assign(group_changes(changes));
  add_rule(parameters, std::move(rule));
}

std::string TensorOptimizer::describe(std::size_t group) const {
  base_lr(group);  // throws if there is no such group
  return rules_[group]->options().text();
}

void TensorOptimizer::mark_outer(const std::vector<Tensor>& parameters) {
  for (const Tensor& parameter : parameters) {
    if (const std::optional<std::size_t> place = place_of(parameter)) {
      states_[*place].is_outer = true;
    }
  }
}

Tensor TensorOptimizer::update_with(const Closure& closure) {
  if (!traits().needs_closure) {
    return Optimizer::update_with(closure);
  }
  const Objective objective(closure, parameters());
  update_all(&objective);
  return objective.loss();
}

void TensorOptimizer::update_all(const Objective* objective) {
  const bool sees_everything = traits().sees == Sees::everything;
  pool::Vector<std::size_t> places;
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    if (parameters()[i].grad().defined() && parameters()[i].numel() > 0) {
      places.push_back(i);
    }
    const bool ends_group = i + 1 == parameters().size() || group_of(i + 1) != group_of(i);
    if (!places.empty() && (ends_group || !sees_everything)) {
      update_together(places, objective);
      places.clear();
    }
  }
}

Tensor TensorOptimizer::as_seen(const Tensor& values) const {
  const bool is_flattened = values.dim() > 2 && traits().sees == Sees::matrices;
  return is_flattened ? values.detach().flatten(1) : values;
}

void TensorOptimizer::update_together(Places places, const Objective* objective) {
  pool::Vector<Tensor> own;
  pool::Vector<Tensor> weights;
  pool::Vector<Tensor> gradients;
  for (const std::size_t i : places) {
    own.push_back(parameters()[i]);
    weights.push_back(as_seen(own.back()));
    gradients.push_back(as_seen(own.back().grad()));
  }
  const std::size_t group = group_of(places[0]);
  const TensorRule& rule = *rules_[group];
  const State& state = states_[places[0]];
  const Worksheet sheet(*this, own, state.t + 1);
  const TensorStep step{.t = sheet.variable("t", static_cast<double>(state.t + 1)),
                        .number = state.t + 1,
                        .dtype = own[0].dtype(),
                        .is_matrix = own[0].dim() >= 2,
                        .is_hidden = own[0].dim() >= 2 && !state.is_outer,
                        .sheet = sheet,
                        .parameters = own,
                        .objective = objective};
  Value x = sheet.variable("x", Value(weights));
  Value g = sheet.variable("g", Value(gradients));
  pool::Vector<Value> slots;
  slots.reserve(rule.slots().size());
  for (const char* name : rule.slots()) {
    slots.push_back(sheet.variable(name, take_slot(places, slots.size(), weights)));
  }

  pool::Vector<Value> results;
  try {
    rule.update(lr(group), step, x, g, slots);
    std::ranges::transform(slots, std::back_inserter(results), &Value::owned);  // before x changes
    x.write_to(weights);
  } catch (...) {
    results.clear();
    std::ranges::transform(slots, std::back_inserter(results), &Value::owned);
    keep_slots(places, results, step.number - 1);
    throw;
  }
  keep_slots(places, results, step.number);
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (weights[i].array().storage() != own[i].array().storage()) {  // no view could flatten it
      own[i].array().copy_from(weights[i].array().reshape(own[i].shape()));
      own[i].array().mark_changed();
    }
  }
}

Value TensorOptimizer::take_slot(Places places, std::size_t slot, std::span<const Tensor> x) {
  const double number = states_[places[0]].numbers[slot];
  const bool starts_as_tensor = states_[places[0]].t == 0 && rules_.front()->starts_as_tensor(slot);
  if (!starts_as_tensor && std::ranges::none_of(places, [&](std::size_t i) {
        return states_[i].tensors[slot].defined();
      })) {
    return number;
  }
  pool::Vector<Array> parts;
  for (const std::size_t i : places) {
    const Array kept = std::exchange(states_[i].tensors[slot], {});
    const Tensor& like = x[parts.size()];
    parts.push_back(kept.defined() ? ready_for(kept, like.array()) : zeros_like(like).array());
  }
  return Value::taking(parts);
}

void TensorOptimizer::keep_slots(Places places, std::span<const Value> slots, Index t) {
  State& first = states_[places[0]];
  first.t = t;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    first.numbers[slot] = slots[slot].is_number() ? slots[slot].value : 0;
    if (!slots[slot].is_number()) {
      const std::vector<Tensor> parts = slots[slot].parts();
      throw_unless(parts.size() == places.size(),
                   "a rule that sees everything can keep only numbers, ",
                   "and tensors that are shaped like x");
      for (std::size_t part = 0; part < places.size(); ++part) {
        states_[places[part]].tensors[slot] = parts[part].array();
      }
    }
  }
  const bool sees_everything = traits().sees == Sees::everything;
  for (std::size_t i = 0; sees_everything && i < states_.size(); ++i) {
    if (group_of(i) == group_of(places[0])) {
      states_[i].t = t;
      states_[i].numbers = first.numbers;
    }
  }
}

std::vector<Slot> TensorOptimizer::slots_of(std::size_t parameter) const {
  const State& state = states_[parameter];
  std::vector<Slot> slots;
  for (const char* name : rules_.front()->slots()) {
    const Array& kept = state.tensors[slots.size()];
    const Tensor values = kept.defined() ? kept : Operand(state.numbers[slots.size()]).tensor();
    slots.push_back({name, state.t > 0 ? values : Tensor()});
  }
  return slots;
}

std::vector<Tensor> TensorOptimizer::averaged_weights() const {
  std::vector<Tensor> averages;
  for (std::size_t i = 0; i < states_.size() && rules_.front()->has_average(); ++i) {
    const Tensor& parameter = parameters()[i];
    averages.emplace_back();
    if (std::ranges::any_of(states_[i].tensors, &Array::defined)) {
      std::vector<Value> slots;
      for (const Slot& slot : slots_of(i)) {
        const bool is_number = !states_[i].tensors[slots.size()].defined();
        slots.push_back(is_number ? Value(slot.values.item()) : Value(slot.values));
      }
      const Value average = rules_[group_of(i)]->average(Value(as_seen(parameter)), slots);
      averages.back() = average.owned().tensor().reshape(parameter.shape());
    }
  }
  return averages;
}

TensorMap TensorOptimizer::rule_state() const {
  TensorMap saved;
  std::vector<Index> counts;
  std::vector<double> numbers;
  for (const State& state : states_) {
    for (std::size_t slot = 0; slot < state.tensors.size(); ++slot) {
      if (state.tensors[slot].defined()) {
        saved.emplace(slot_key(counts.size(), rules_.front()->slots()[slot]), state.tensors[slot]);
      }
    }
    counts.push_back(state.t);
    numbers.insert(numbers.end(), state.numbers.begin(), state.numbers.end());
  }
  saved.emplace("sizes", sizes_of(parameters()));
  saved.emplace("t", tensor(counts));
  saved.emplace("numbers", tensor(numbers));
  return saved;
}

void TensorOptimizer::load_rule_state(const TensorMap& saved) {
  const std::span<const char* const> names = rules_.front()->slots();
  const Tensor counts = zeros({std::ssize(states_)}, DType::i64);
  const Tensor numbers = zeros({std::ssize(states_) * std::ssize(names)}, DType::f64);
  const Tensor sizes = sizes_of(parameters());
  TensorMap wanted{{"t", counts}, {"numbers", numbers}, {"sizes", sizes}};
  std::vector<State> loaded = states_;
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    for (std::size_t slot = 0; slot < names.size(); ++slot) {
      const auto found = saved.find(slot_key(i, names[slot]));
      loaded[i].tensors[slot] = {};
      if (found != saved.end()) {
        loaded[i].tensors[slot] = Array::empty(found->second.shape(), parameters()[i].dtype());
        wanted.emplace(found->first, loaded[i].tensors[slot]);
      }
    }
  }
  copy_tensors("the saved state is not that of this optimizer", saved, wanted);
  throw_unless(sizes.to_vector<Index>() == sizes_of(parameters()).to_vector<Index>(),
               "the saved state is not that of this optimizer: its parameters have other shapes");
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    loaded[i].t = std::max<Index>(counts.span<Index>()[i], 0);
    std::ranges::copy(numbers.span<double>().subspan(i * names.size(), names.size()),
                      loaded[i].numbers.begin());
  }
  states_ = std::move(loaded);
}

}  // namespace gradus::optim
