#include "gradus/optim/scheduler.hpp"

#include "optim/schedules.hpp"

namespace gradus::optim {

template <class Named>
void Scheduler::use(const Named& schedule, RunLength length) {
  throw_unless(length.steps_per_epoch > 0, Named::name,
               ": steps_per_epoch must be at least 1, but it is ", length.steps_per_epoch);
  if constexpr (schedules::NeedsTotal<Named>) {
    throw_unless(length.epochs > 0, Named::name, ": epochs must be at least 1, but it is ",
                 length.epochs);
    description_ += concat_text(" over ", length.epochs, " epochs");
  }
  if constexpr (requires { &Named::observe; }) {
    observe_ = [schedule](State& state, double loss) { schedule.observe(state, loss); };
  }
  factor_ = [schedule, length](const State& state) {
    const auto epoch = static_cast<double>(length.steps_per_epoch);
    return schedule.factor({static_cast<double>(state.steps), epoch,
                            epoch * static_cast<double>(length.epochs), state.reductions});
  };
}

Scheduler::Scheduler(Optimizer& optimizer, const Schedule& schedule, RunLength length)
    : optimizer_(optimizer), description_(schedule) {
  if (schedule.factor) {
    factor_ = [factor = schedule.factor](const State& state) { return factor(state.steps); };
  } else {
    const Spec spec = Spec::parse(schedule);
    find_by_name(schedule_help(), spec.name, "schedule");  // throws for an unknown name
    schedules::for_each([&](auto named) {
      if (spec.name == named.name) {
        OptionTable options(spec.name, named);
        options.assign(spec);
        description_ = options.text();
        use(named, length);
      }
    });
  }
  apply();
}

Scheduler::Scheduler(Optimizer& optimizer, std::function<double(Index)> factor)
    : Scheduler(optimizer, Schedule(std::move(factor)), {}) {}

void Scheduler::step() {
  ++state_.steps;
  apply();
}

void Scheduler::observe(double loss) {
  if (observe_) {
    observe_(state_, loss);
    apply();
  }
}

TensorMap Scheduler::state_dict() const {
  return {{"steps", Operand(state_.steps).tensor()},
          {"reductions", Operand(state_.reductions).tensor()},
          {"epochs_without_gain", Operand(state_.epochs_without_gain).tensor()},
          {"best_loss", Operand(state_.best_loss).tensor()}};
}

void Scheduler::load_state_dict(const TensorMap& state) {
  check_matching_tensors("the saved state is not that of a schedule", state_dict(), state);
  for (const char* key : {"steps", "reductions", "epochs_without_gain"}) {
    const auto count = state.at(key).item<Index>();
    throw_unless(count >= 0, "the saved count of ", key, " cannot be negative, but it is ", count);
  }
  state_ = {.steps = state.at("steps").item<Index>(),
            .reductions = state.at("reductions").item<Index>(),
            .epochs_without_gain = state.at("epochs_without_gain").item<Index>(),
            .best_loss = state.at("best_loss").item()};
  apply();
}

std::vector<HelpEntry> schedule_help() {
  std::vector<HelpEntry> help;
  schedules::for_each([&](auto schedule) {
    help.push_back({schedule.name, schedule.summary, OptionTable(schedule.name, schedule).help()});
  });
  return help;
}

}  // namespace gradus::optim
