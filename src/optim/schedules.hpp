#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "gradus/optim/scheduler.hpp"
#include "gradus/runtime/options.hpp"

// Each schedule gives the factor on the learning rate for the next step.
namespace gradus::optim::schedules {

// Where the run is. Everything is counted in steps, from the end of the warm-up.
struct Clock {
  double done, epoch, total;
  Index reductions;
  double warmup = 0;

  double epochs_done() const { return done / epoch; }
};

// From `from` to `to` along half a cosine, as `done` goes from 0 to `length`. Then it stays.
inline double glide(double from, double to, double done, double length) {
  const double progress = done >= length ? 1 : done / length;
  return to + (from - to) * (1 + std::cos(std::numbers::pi * progress)) / 2;
}

struct Constant {
  static constexpr auto name = "constant";
  static constexpr auto summary = "the rate as given";

  void declare(OptionTable& /*option*/) {}
  static double factor(const Clock& /*clock*/) { return 1; }
};

struct Staircase {
  static constexpr auto name = "step";
  static constexpr auto summary = "a cut every so many epochs";
  double every = 30;
  double gamma = 0.1;

  void declare(OptionTable& option) {
    option("every", every, range::positive, "epochs between cuts");
    option("gamma", gamma, range::up_to_one, "the factor of a cut");
  }
  double factor(const Clock& clock) const {
    constexpr double slack = 1 + 1e-12;  // 0.07 epochs of 100 steps come to a little over 7 steps
    return std::pow(gamma, std::floor(slack * clock.done / (every * clock.epoch)));
  }
};

struct Exponential {
  static constexpr auto name = "exponential";
  static constexpr auto summary = "a steady decay";
  double gamma = 0.9;

  void declare(OptionTable& option) {
    option("gamma", gamma, range::up_to_one, "the factor over one epoch");
  }
  double factor(const Clock& clock) const { return std::pow(gamma, clock.epochs_done()); }
};

struct Cosine {
  static constexpr auto name = "cosine";
  static constexpr auto summary = "half a cosine";
  static constexpr bool needs_total = true;
  double floor = 0;

  void declare(OptionTable& option) {
    option("floor", floor, range::zero_to_one, "the factor at the end");
  }
  double factor(const Clock& clock) const { return glide(1, floor, clock.done, clock.total); }
};

struct Linear {
  static constexpr auto name = "linear";
  static constexpr auto summary = "a straight line down";
  static constexpr bool needs_total = true;
  double floor = 0;

  void declare(OptionTable& option) {
    option("floor", floor, range::zero_to_one, "the factor at the end");
  }
  double factor(const Clock& clock) const {
    return std::lerp(1.0, floor, std::min(clock.done / clock.total, 1.0));
  }
};

struct WarmupStableDecay {
  static constexpr auto name = "wsd";
  static constexpr auto summary = "warm-up, stable, decay: the rate as given, and last a line down";
  static constexpr bool needs_total = true;
  double decay = 0.2;
  double floor = 0;

  void declare(OptionTable& option) {
    option("decay", decay, range::up_to_one, "the share of the run spent falling");
    option("floor", floor, range::zero_to_one, "the factor at the end");
  }
  double factor(const Clock& clock) const {
    const double fall =
        std::clamp(std::round(decay * (clock.warmup + clock.total)), 1.0, clock.total);
    return std::lerp(floor, 1.0, std::clamp((clock.total - clock.done) / fall, 0.0, 1.0));
  }
};

struct OneCycle {
  static constexpr auto name = "one-cycle";
  static constexpr auto summary = "up to the rate and far down again, along cosines";
  static constexpr bool needs_total = true;
  double pct_start = 0.3;
  double div_factor = 25;
  double final_div_factor = 1e4;

  void declare(OptionTable& option) {
    option("pct_start", pct_start, range::zero_to_one, "the share of the run spent rising");
    option("div_factor", div_factor, range::from_one, "the peak over the first rate");
    option("final_div_factor", final_div_factor, range::from_one, "the first rate over the last");
  }
  double factor(const Clock& clock) const {
    const double peak = pct_start * clock.total - 1;
    const double step = std::min(clock.done, clock.total - 1);
    if (step <= peak) {
      return glide(1 / div_factor, 1, step, peak);
    }
    return glide(1, 1 / div_factor / final_div_factor, step - peak, clock.total - 1 - peak);
  }
};

struct Plateau {
  static constexpr auto name = "plateau";
  static constexpr auto summary = "a cut whenever the loss stops falling";
  double gamma = 0.1;
  Index patience = 10;
  double threshold = 1e-4;

  void declare(OptionTable& option) {
    option("factor", gamma, range::up_to_one, "the factor of a cut");
    option("patience", patience, range::non_negative, "epochs without a gain to put up with");
    option("threshold", threshold, range::below_one, "the relative fall that counts as a gain");
  }
  double factor(const Clock& clock) const { return std::pow(gamma, clock.reductions); }

  void observe(Scheduler::State& state, double loss) const {
    if (loss < state.best_loss * (1 - std::copysign(threshold, state.best_loss))) {
      state.best_loss = loss;
      state.epochs_without_gain = 0;
    } else if (++state.epochs_without_gain > patience) {
      ++state.reductions;
      state.epochs_without_gain = 0;
    }
  }
};

// t, in units of the warm-up if there is one, so that 1 / t goes on from where that ends.
inline double scaled_time(const Clock& clock) {
  return (clock.warmup + clock.done + 1) / std::max(clock.warmup, 1.0);
}

struct Inverse {
  static constexpr auto name = "inverse";
  static constexpr auto summary = "1 / t, where t counts steps from 1";

  void declare(OptionTable& /*option*/) {}
  static double factor(const Clock& clock) { return 1 / scaled_time(clock); }
};

struct InverseSqrt {
  static constexpr auto name = "inverse-sqrt";
  static constexpr auto summary = "1 / sqrt(t), where t counts steps from 1";

  void declare(OptionTable& /*option*/) {}
  static double factor(const Clock& clock) { return 1 / std::sqrt(scaled_time(clock)); }
};

template <class Named>
concept NeedsTotal = Named::needs_total;

// Any schedule, after a straight rise to 1.
template <class Named>
struct WithWarmup : Named {
  double warmup = 0;

  // `cosine:2` gives the warm-up, and `step:2` the epochs between cuts.
  void declare(OptionTable& option) {
    constexpr auto meaning = "epochs of warm-up";
    if constexpr (std::is_same_v<Named, Cosine>) {
      option("warmup", warmup, range::non_negative, meaning);
      Named::declare(option);
    } else {
      Named::declare(option);
      option("warmup", warmup, range::non_negative, meaning, UnspokenAt{0});
    }
  }

  double factor(Clock clock) const {
    const double rise = std::round(warmup * clock.epoch);
    if (NeedsTotal<Named> && clock.total <= rise) {  // the run ends first
      return std::min(clock.done + 1, clock.total) / rise;
    }
    if (clock.done < rise) {
      return (clock.done + 1) / rise;
    }
    clock.done -= rise;
    clock.total -= rise;
    clock.warmup = rise;
    return Named::factor(clock);
  }
};

// Calls `visit` with each schedule, at its defaults.
template <class Visit>
void for_each(const Visit& visit) {
  std::apply([&]<class... Named>(Named...) { (visit(WithWarmup<Named>()), ...); },
             std::tuple<Constant, Staircase, Exponential, Cosine, Linear, WarmupStableDecay,
                        OneCycle, Plateau, Inverse, InverseSqrt>());
}

}  // namespace gradus::optim::schedules
