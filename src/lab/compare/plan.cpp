#include "lab/compare/plan.hpp"

#include <algorithm>
#include <set>

#include "gradus/optim/registry.hpp"

namespace gradus::lab {
namespace {

using Values = std::map<std::string, double>;

constexpr Index most_runs = 100'000;
constexpr optim::RunLength any_length{1, 1};

std::unique_ptr<optim::Optimizer> make_with(std::string text, const Values& values,
                                            optim::RunLength length,
                                            const optim::Suggestions& suggestions = {}) {
  for (const auto& [option, value] : values) {
    text += concat_text(Spec::parse(text).arguments.empty() ? ":" : ",", option, "=", value);
  }
  return optim::make_sample(text, length, suggestions);
}

// The optimizer's options, each with whether its text leaves the value open.
std::map<std::string, bool> options_of(const std::string& optimizer) {
  const Spec given = Spec::parse(optimizer);
  const std::vector<std::string> names = optim::option_names(optimizer);
  std::map<std::string, bool> is_open;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& option = names[i];
    const auto names_it = [&](const auto& argument) { return argument.first == option; };
    const bool has_bare_value = i < given.arguments.size() && given.arguments[i].first.empty();
    is_open[option] =
        !has_bare_value && std::none_of(given.arguments.begin(), given.arguments.end(), names_it);
  }
  return is_open;
}

void check_size(Index runs) {
  throw_unless(runs <= most_runs, "compare: the optimizers, grids and seeds make more than ",
               most_runs, " runs");
}

std::vector<Values> combinations(const std::string& optimizer, const Comparison& comparison) {
  std::map<std::string, bool> is_open = options_of(optimizer);
  std::vector<Values> found(1);
  for (const auto& [option, grid] : comparison.grids) {
    if (!is_open[option]) {
      continue;
    }
    const std::vector<double> values = grid_of(comparison, option);
    check_size(std::ssize(found) * std::ssize(values));
    for (Values combination : std::exchange(found, {})) {
      for (const double value : values) {
        combination[option] = value;
        found.push_back(combination);
      }
    }
  }
  return found;
}

void check_grids(const Comparison& comparison) {
  std::set<std::string> known;
  for (const std::string& optimizer : comparison.optimizers) {
    for (const auto& [option, is_open] : options_of(optimizer)) {
      known.insert(option);
    }
  }
  for (const auto& [option, grid] : comparison.grids) {
    if (!known.contains(option)) {
      throw_unknown_name("option of these optimizers", option, {known.begin(), known.end()});
    }
    const auto is_finite = [](double value) { return std::isfinite(value); };
    throw_unless(!grid.empty() && std::all_of(grid.begin(), grid.end(), is_finite),
                 "compare: the grid of ", option, " needs values, and finite ones");
  }
}

}  // namespace

std::vector<Trial> plan_trials(const Comparison& comparison, optim::RunLength length,
                               const optim::Suggestions& suggestions) {
  check_grids(comparison);
  check_size(comparison.seeds);
  std::vector<Trial> trials;
  for (const std::string& name : comparison.optimizers) {
    const std::vector<Values> tried = combinations(name, comparison);
    check_size(std::ssize(trials) + std::ssize(tried) * comparison.seeds);
    for (const Values& values : tried) {
      const auto optimizer = make_with(name, values, length, suggestions);
      for (Index i = 0; i < comparison.seeds; ++i) {
        trials.push_back({.optimizer = name,
                          .tuned = values,
                          .options = optimizer->describe(),
                          .lr = optimizer->lr(),
                          .seed = comparison.recipe.seed + i,
                          .traits = optimizer->traits()});
      }
    }
  }
  return trials;
}

std::vector<double> grid_of(const Comparison& comparison, const std::string& option) {
  const std::vector<double>& given = comparison.grids.at(option);
  const std::set<double> values(given.begin(), given.end());
  return {values.begin(), values.end()};
}

bool takes_value_beyond(const Trial& trial, const std::string& option, double side) {
  Values values = trial.tuned;
  const double value = values.at(option);
  const auto takes = [&](double beyond) {
    values[option] = beyond;
    try {
      return make_with(trial.optimizer, values, any_length) != nullptr;
    } catch (const Error&) {
      return false;
    }
  };
  return takes(std::nextafter(value, value + side)) || takes(value + side);  // for whole numbers
}

std::string to_text(const Trial& trial) {
  Values values = trial.tuned;
  values["lr"] = trial.lr;
  std::string text = trial.optimizer + " (";
  for (const auto& [option, value] : values) {
    text += concat_text(option, " ", value, ", ");
  }
  return concat_text(text, "seed ", trial.seed, ")");
}

}  // namespace gradus::lab
