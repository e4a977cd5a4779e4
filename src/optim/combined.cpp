#include "gradus/optim/combined.hpp"

#include "gradus/optim/registry.hpp"
#include "optim/extras.hpp"
#include "optim/state_arrays.hpp"
#include "runtime/decimal.hpp"

namespace gradus::optim {
namespace {

std::string part_prefix(std::size_t part) {
  return concat_text("part", part, ".");
}

Value take(Array& state) {
  return state.defined() ? Value::taking({&state, 1}) : Value();
}

}  // namespace

Combined::Combined(std::unique_ptr<Optimizer> first, const Extras& extras) : extras_(extras) {
  OptionTable("optimizer", extras_).validate();
  add(std::move(first));
}

void Combined::check_can_join(const std::vector<Tensor>& parameters) const {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    throw_unless(!place_of(parameters[i]), "optimizer: parameter ", i,
                 " is already in another group");
  }
}

void Combined::add(std::unique_ptr<Optimizer> other) {
  check_can_join(other->parameters());
  throw_unless(parts_.empty() || !other->traits().has_one_group, other->describe(),
               ": it treats all parameters as one vector, so it cannot be one group of several");
  for (std::size_t group = 0; group < other->group_count(); ++group) {
    adopt_group(*other, group);
  }
  parts_.push_back(std::move(other));
}

void Combined::add_group(const std::vector<Tensor>& parameters, std::string_view changes) {
  const bool names_rule = !changes.empty() && changes.find('=') >= changes.find(':') &&
                          !whole_decimal(changes.substr(0, changes.find(',')));
  if (names_rule) {
    return add(make(changes, parameters));
  }
  check_can_join(parameters);
  parts_[0]->add_group(parameters, changes);
  adopt_group(*parts_[0], parts_[0]->group_count() - 1);
}

void Combined::adopt_group(Optimizer& part, std::size_t group) {
  std::vector<Tensor> members;
  std::vector<Origin> origins;
  for (std::size_t i = 0; i < part.parameters().size(); ++i) {
    if (part.group_of(i) == group) {
      members.push_back(part.parameters()[i]);
      origins.push_back({&part, i});
    }
  }
  add_parameters(members, part.base_lr(group));
  group_origins_.push_back({&part, group});
  parameter_origins_.insert(parameter_origins_.end(), origins.begin(), origins.end());
  slow_weights_.resize(parameters().size());
  averages_.resize(parameters().size());
}

std::string Combined::describe(std::size_t group) const {
  base_lr(group);  // throws if there is no such group
  std::string text = group_origins_[group].part->describe(group_origins_[group].index);
  Extras extras = extras_;
  for (const auto& [name, value] : Spec::parse(OptionTable("extras", extras).text()).arguments) {
    text += concat_text(Spec::parse(text).arguments.empty() ? ":" : ",", name, "=", value);
  }
  return text;
}

Traits Combined::traits() const {
  Traits all{.sees = extras_.cautious ? Sees::tensors : Sees::elements,
             .needs_closure = extras_.sam > 0};
  for (const auto& part : parts_) {
    const Traits own = part->traits();
    all = {std::max(all.sees, own.sees), all.needs_closure || own.needs_closure,
           all.wants_full_batch || own.wants_full_batch, all.has_one_group || own.has_one_group};
  }
  return all;
}

void Combined::mark_outer(const std::vector<Tensor>& parameters) {
  for (const auto& part : parts_) {
    part->mark_outer(parameters);
  }
}

std::vector<Tensor> Combined::averaged_weights() const {
  std::map<const Optimizer*, std::vector<Tensor>> of_parts;
  for (const auto& part : parts_) {
    of_parts[part.get()] = part->averaged_weights();
    of_parts[part.get()].resize(part->parameters().size());
  }
  std::vector<Tensor> averages;
  for (const auto& [part, index] : parameter_origins_) {
    const Array& own = averages_[averages.size()];
    averages.push_back(own.defined() ? own : of_parts[part][index]);
  }
  return std::ranges::any_of(averages, &Tensor::defined) ? averages : std::vector<Tensor>();
}

std::vector<Slot> Combined::slots_of(std::size_t parameter) const {
  const auto& [part, index] = parameter_origins_[parameter];
  std::vector<Slot> slots = part->slots_of(index);
  const auto add_slot = [&](const char* name, const Array& values) {
    slots.push_back({name, values.defined() ? values : Tensor()});
  };
  if (extras_.lookahead > 0) {
    add_slot("slow", slow_weights_[parameter]);
  }
  if (extras_.ema > 0) {
    add_slot("average", averages_[parameter]);
  }
  return slots;
}

double Combined::lp_norm(std::size_t parameter) const {
  return parameter_origins_[parameter].part->lp_norm(parameter_origins_[parameter].index);
}

void Combined::update() {
  step_parts([](Optimizer& part) { part.step(); });
}

// The loss is evaluated once for all. Only a part that asks again causes more work.
Tensor Combined::update_with(const Closure& closure) {
  Objective objective(closure, parameters());
  if (extras_.sam > 0) {
    extras::take_gradients_uphill(*this, objective, extras_.sam);
    objective.keep_gradients();
  }
  step_parts([&](Optimizer& part) {
    bool is_first = true;
    part.step(
        [&] { return std::exchange(is_first, false) ? objective.loss() : objective.again(); });
    objective.put_gradients_back();
  });
  return objective.loss();
}

void Combined::step_parts(const std::function<void(Optimizer&)>& step) {
  for (std::size_t group = 0; group < group_count(); ++group) {
    group_origins_[group].part->set_lr(base_lr(group), group_origins_[group].index);
  }
  std::vector<Array> before(parameters().size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (parameters()[i].grad().defined()) {
      const Array& x = parameters()[i].array();
      before[i] = extras_.cautious ? x.clone() : Array();
      if (extras_.lookahead > 0 && !slow_weights_[i].defined()) {
        slow_weights_[i] = x.clone();
      }
    }
  }
  for (const auto& part : parts_) {
    part->set_lr_factor(lr_factor());
    for (const auto& element : followed()) {
      part->follow(element);
    }
    step(*part);
  }
  for (std::size_t i = 0; i < before.size() && extras_ != Extras(); ++i) {
    if (parameters()[i].numel() > 0 && parameters()[i].requires_grad()) {
      finish_step(i, before[i]);
    }
  }
}

// A parameter that only misses a step still takes part in the two averages, once it has them.
void Combined::finish_step(std::size_t place, const Array& before) {
  const std::span parameter(&parameters()[place], 1);
  const Worksheet sheet(*this, parameter);
  Value x = sheet.variable("x", Value(parameter));
  const bool looks_back =
      slow_weights_[place].defined() && (steps_taken() + 1) % extras_.lookahead == 0;
  if (before.defined()) {
    extras::be_cautious(x, sheet.variable("x_before", Value(Tensor(before))),
                        sheet.variable("g", Value(parameter[0].grad())));
  }
  if (looks_back) {
    Value slow = sheet.variable("slow", take(slow_weights_[place]));
    extras::look_back(x, slow);
    slow_weights_[place] = slow.owned().tensor().array();
  }
  if (before.defined() || looks_back) {
    x.write_to(parameter);
  }
  if (extras_.ema > 0 && (averages_[place].defined() || parameter[0].grad().defined())) {
    Value average = sheet.variable("average", take(averages_[place]));
    extras::update_average(average, sheet.variable("x", Value(parameter)),
                           sheet.variable("ema", extras_.ema));
    averages_[place] = average.owned().tensor().array();
  }
}

TensorMap Combined::rule_state() const {
  TensorMap state;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    state.merge(with_prefix(part_prefix(i), parts_[i]->state_dict()));
  }
  for (std::size_t i = 0; i < parameters().size(); ++i) {
    if (slow_weights_[i].defined()) {
      state.emplace(slot_key(i, "slow"), slow_weights_[i]);
    }
    if (averages_[i].defined()) {
      state.emplace(slot_key(i, "average"), averages_[i]);
    }
  }
  return state;
}

void Combined::load_rule_state(const TensorMap& state) {
  TensorMap own = state;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    std::erase_if(own, [&](const auto& entry) { return entry.first.starts_with(part_prefix(i)); });
  }
  TensorMap wanted;
  const auto room_for = [&](const char* slot, bool is_used) {
    std::vector<Array> arrays(parameters().size());
    for (std::size_t i = 0; is_used && i < arrays.size(); ++i) {
      if (const std::string key = slot_key(i, slot); own.contains(key)) {
        arrays[i] = Array::empty_like(parameters()[i].array());
        wanted.emplace(key, arrays[i]);
      }
    }
    return arrays;
  };
  std::vector<Array> slow_weights = room_for("slow", extras_.lookahead > 0);
  std::vector<Array> averages = room_for("average", extras_.ema > 0);
  copy_tensors("the saved state is not that of this optimizer", own, wanted);

  const auto load_parts = [&](const TensorMap& from) {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      parts_[i]->load_state_dict(under_prefix(part_prefix(i), from));
    }
  };
  const TensorMap before = snapshot_tensors(rule_state());
  try {
    load_parts(state);
  } catch (const Error&) {
    load_parts(before);
    throw;
  }
  slow_weights_ = std::move(slow_weights);
  averages_ = std::move(averages);
}

}  // namespace gradus::optim
