#include "gradus/optim/elementwise.hpp"

#include <algorithm>

#include "gradus/ops/create.hpp"
#include "gradus/runtime/memory.hpp"
#include "gradus/runtime/parallel.hpp"
#include "optim/state_arrays.hpp"

namespace gradus::optim {
namespace {

constexpr Index piece_size = 8192;
constexpr Index element_cost = 4;

// One parameter's update. All its arrays are dense and laid out alike.
struct Update {
  std::size_t parameter;
  Array x;
  Array g;
};

struct Task {
  double place;  // how far through its parameter it is
  std::size_t update;
  Index first;
};

// Ordered by place, the tasks give each thread the same stretch of every parameter. The products
// split a weight that way too, so it stays in one core's cache from step to step.
pool::Vector<Task> plan_tasks(const pool::Vector<Update>& updates, Index elements) {
  pool::Vector<Task> tasks;
  tasks.reserve(updates.size() + elements / piece_size);
  for (std::size_t i = 0; i < updates.size(); ++i) {
    const Index size = updates[i].x.numel();
    for (Index first = 0; first < size; first += piece_size) {
      const double middle = static_cast<double>(first + std::min(first + piece_size, size)) / 2;
      tasks.push_back({middle / static_cast<double>(size), i, first});
    }
  }
  std::sort(tasks.begin(), tasks.end(),
            [](const Task& a, const Task& b) { return a.place < b.place; });
  return tasks;
}

void prepare_slots(std::vector<Array>& slots, std::size_t count, const Array& x) {
  while (slots.size() < count) {
    slots.push_back(zeros_like(x).array());
  }
  for (Array& slot : slots) {
    slot = laid_out_like(slot, x);  // it differs after a load or a change of type
  }
}

Piece piece_of(const Update& update, const std::vector<Array>& slots, Index first) {
  const Index offset = first * byte_size(update.x.dtype());
  Piece piece{update.x.dtype(), std::min(piece_size, update.x.numel() - first),
              update.x.data() + offset, update.g.data() + offset};
  std::transform(slots.begin(), slots.end(), piece.slots.begin(),
                 [&](const Array& slot) { return slot.data() + offset; });
  return piece;
}

}  // namespace

ElementwiseOptimizer::ElementwiseOptimizer(const std::vector<Tensor>& parameters,
                                           std::unique_ptr<Rule> rule) {
  add_rule(parameters, std::move(rule));
}

void ElementwiseOptimizer::add_rule(const std::vector<Tensor>& parameters,
                                    std::unique_ptr<Rule> rule) {
  rule->validate();
  add_parameters(parameters, rule->options().value("lr"));
  rules_.push_back(std::move(rule));
  states_.resize(this->parameters().size());
}

void ElementwiseOptimizer::add_group(const std::vector<Tensor>& parameters,
                                     std::string_view changes) {
  std::unique_ptr<Rule> rule = rules_.front()->clone();
  rule->options().assign(group_changes(changes));
  add_rule(parameters, std::move(rule));
}

std::string ElementwiseOptimizer::describe(std::size_t group) const {
  base_lr(group);  // throws if there is no such group
  return rules_[group]->options().text();
}

std::vector<Slot> ElementwiseOptimizer::slots_of(std::size_t parameter) const {
  const std::vector<Array>& kept = states_[parameter].slots;
  std::vector<Slot> slots;
  for (const char* name : rule_of(parameter).slots()) {
    slots.push_back({name, kept.empty() ? Tensor() : Tensor(kept[slots.size()])});
  }
  return slots;
}

double ElementwiseOptimizer::lp_norm(std::size_t parameter) const {
  return rule_of(parameter).lp_norm(std::max<Index>(steps_taken(), 1));
}

// The kernel takes the step. The trace only looks on, in f64.
void ElementwiseOptimizer::explain(Followed& element) const {
  const std::optional<std::size_t> i = place_of(element.parameter);
  if (!i || !element.parameter.grad().defined()) {
    return;
  }
  std::vector<double> state;
  for (const Slot& slot : slots_of(*i)) {
    state.push_back(slot.values.defined() ? element.of(slot.values) : 0);
  }
  element.t = states_[*i].t + 1;
  double x = element.of(element.parameter);
  const Trace lines = rule_of(*i).trace(lr(group_of(*i)), {element.t, steps_taken() + 1}, x,
                                        element.of(element.parameter.grad()), state);
  std::ranges::copy(lines, std::back_inserter(element.lines));
}

void ElementwiseOptimizer::update() {
  for (const auto& element : followed()) {
    explain(*element);
  }
  pool::Vector<Update> updates;
  updates.reserve(parameters().size());

  Index elements = 0;
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    if (const Tensor gradient = parameters()[i].grad(); gradient.defined()) {
      const Array x = parameters()[i].array().dense();
      prepare_slots(states_[i].slots, rule_of(i).slots().size(), x);
      updates.push_back({i, x, laid_out_like(gradient.array(), x)});
      elements += x.numel();
    }
  }

  const pool::Vector<Task> tasks = plan_tasks(updates, elements);
  parallel_for(std::ssize(tasks), element_cost * elements / std::max<Index>(std::ssize(tasks), 1),
               [&](Index i) {
                 const Update& update = updates[tasks[i].update];
                 const State& state = states_[update.parameter];
                 rule_of(update.parameter)
                     .update(lr(group_of(update.parameter)), {state.t + 1, steps_taken() + 1},
                             piece_of(update, state.slots, tasks[i].first));
               });

  for (const Update& update : updates) {
    const Array& parameter = parameters()[update.parameter].array();
    if (parameter.storage() != update.x.storage()) {
      parameter.copy_from(update.x);  // it is a view with gaps
    }
    parameter.mark_changed();
    ++states_[update.parameter].t;
  }
}

// A parameter that was never updated has no slots, so frozen layers cost no memory.
TensorMap ElementwiseOptimizer::rule_state() const {
  TensorMap state;
  std::vector<Index> counts;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    counts.push_back(states_[i].t);
    for (std::size_t slot = 0; states_[i].t > 0 && slot < states_[i].slots.size(); ++slot) {
      state.emplace(slot_key(i, rule_of(i).slots()[slot]), states_[i].slots[slot]);
    }
  }
  state.emplace("t", tensor(counts));
  return state;
}

void ElementwiseOptimizer::load_rule_state(const TensorMap& state) {
  std::vector<Index> counts =
      state.contains("t") ? state.at("t").to_vector<Index>() : std::vector<Index>();
  counts.resize(states_.size());
  std::vector<State> loaded(states_.size());
  TensorMap wanted{{"t", tensor(counts)}};
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    loaded[i].t = std::max<Index>(counts[i], 0);
    for (const char* slot : counts[i] > 0 ? rule_of(i).slots() : std::span<const char* const>()) {
      loaded[i].slots.push_back(Array::empty_like(parameters()[i].array()));
      wanted.emplace(slot_key(i, slot), loaded[i].slots.back());
    }
  }
  copy_tensors("the saved state is not that of this optimizer", state, wanted);
  states_ = std::move(loaded);
}

}  // namespace gradus::optim
