#include "gradus/lab/regret.hpp"

#include <cmath>
#include <utility>

#include "gradus/io/atomic_file.hpp"
#include "gradus/optim/registry.hpp"
#include "lab/facts.hpp"
#include "lab/output_folder.hpp"
#include "lab/side_by_side.hpp"
#include "lab/studies/best_fixed_point.hpp"
#include "lab/studies/box_results.hpp"
#include "lab/studies/horizons.hpp"
#include "lab/studies/regret_results.hpp"

namespace gradus::lab {
namespace {

constexpr Index samples_between_reports = 256;

// The rule's run at `lr`, with the paper's settings for convex problems wherever `text` is silent.
RegretRun resolve(const std::string& text, double lr, optim::RunLength length) {
  const Spec spec = Spec::parse(text);
  double rate_decay = spec.name == "sgd" ? 1 : spec.name == "adam" ? 0.5 : 0;
  std::string rule_text = spec.name;
  char separator = ':';
  for (const auto& [key, value] : spec.arguments) {
    if (key == "rate_decay") {
      const std::string requirement = spec.name + ": rate_decay must be a number in [0, 1]";
      rate_decay = parse_number(value, requirement);
      throw_unless(range::zero_to_one.contains(rate_decay), requirement, ", but it is ", value);
    } else {
      rule_text +=
          std::exchange(separator, ',') + (key.empty() ? value : concat_text(key, "=", value));
    }
  }
  optim::Suggestions suggestions{{"lr", lr}};
  if (spec.name == "sc-adagrad" || spec.name == "sc-rmsprop") {
    suggestions["xi2"] = 1;
  }
  const auto sample = optim::make_sample(rule_text, length, suggestions);
  return {text, sample->describe(), sample->lr(), rate_decay};
}

std::vector<RegretRun> plan(const RegretStudy& study, optim::RunLength length) {
  std::vector<RegretRun> runs;
  for (const std::string& text : study.optimizers) {
    for (const double lr : optim::gives_rate(text) ? std::vector{0.0} : study.lr_grid) {
      RegretRun run = resolve(text, lr, length);
      for (Index seed = 0; seed < study.seeds; ++seed) {
        run.seed = study.seed + seed;
        runs.push_back(run);
      }
    }
  }
  return runs;
}

void play(const OnlineSoftmax& problem, const std::vector<Index>& horizons, RegretRun& run,
          Tally& tally) {
  const SoftmaxPoint parameters = problem.origin();
  const SoftmaxPoint point{parameters.weights.detach(), parameters.biases.detach()};
  const auto optimizer = optim::make(
      run.options, {parameters.weights.requires_grad_(), parameters.biases.requires_grad_()});
  const std::vector shares(problem.batch_size, 1 / static_cast<double>(problem.batch_size));
  const Index report_every = pieces_in(samples_between_reports, problem.batch_size);
  Rounds rounds(problem, run.seed);
  double total = 0;
  Index reported = 0;
  for (Index t = 1; t <= horizons.back(); ++t) {
    const std::vector<Index>& rows = rounds.next();
    SoftmaxLoss loss = problem.cross_entropy(point, rows, shares);
    problem.add_penalty(point, loss);
    total += loss.value;
    if (!std::isfinite(total)) {
      run.diverged = true;
      break;
    }
    if (t == horizons[run.total_loss.size()]) {
      run.total_loss.push_back(total);
    }
    optimizer->set_lr_factor(std::pow(static_cast<double>(t), -run.rate_decay));
    if (optimizer->traits().needs_closure) {
      optimizer->step([&] {
        optimizer->zero_grad();
        return problem.loss_with_backward(parameters, rows);
      });
    } else {
      parameters.weights.set_grad(loss.gradient.weights);
      parameters.biases.set_grad(loss.gradient.biases);
      optimizer->step();
    }
    if (t % report_every == 0) {
      tally.advance(t - std::exchange(reported, t));
    }
  }
  run.total_loss.resize(horizons.size(), NAN);
  tally.finish_run();
  tally.advance(horizons.back() - reported);
}

template <class Value>
void check_distinct(const std::vector<Value>& values) {
  for (const Value& value : values) {
    throw_unless(std::ranges::count(values, value) == 1, "regret: '", value, "' is listed twice");
  }
}

Index checked_rounds(const RegretStudy& study, Index rows) {
  const double samples =
      study.rounds ? static_cast<double>(*study.rounds) * static_cast<double>(study.batch_size)
                   : static_cast<double>(study.epochs) * static_cast<double>(rows);
  throw_unless(samples <= RegretStudy::most_samples, "regret: a run takes at most ",
               RegretStudy::most_samples, " samples, but this one would take ", samples);
  throw_unless(study.batch_size <= rows, "regret: the batch size cannot exceed the ", rows,
               " training rows, but it is ", study.batch_size);
  return pieces_in(static_cast<Index>(samples), study.batch_size);
}

}  // namespace

void RegretStudy::check() const {
  throw_unless(!optimizers.empty() && !lr_grid.empty() && seeds > 0,
               "regret: it needs at least one optimizer, one rate and one seed");
  throw_unless(batch_size > 0 && epochs > 0 && rounds.value_or(1) > 0,
               "regret: the batch size, the epochs and the rounds must be positive");
  throw_unless(range::positive.contains(l2),
               "regret: l2 must be positive, or there may be no best fixed point, but it is ", l2);
  throw_unless(shuffle || seeds == 1,
               "regret: a seed changes only the order, so several need shuffling");
  check_distinct(optimizers);
  check_distinct(lr_grid);
  plan(*this, {1, 1});
}

RegretOutcome run_regret(const Task& task, const RegretStudy& study, Observer& observer) {
  study.check();
  throw_unless(!task.schema.is_regression(),
               "regret: softmax regression needs classes, but the target of ", task.name,
               " is a quantity; name another --target, or give --task classification");
  const OnlineSoftmax problem{task.train, task.outputs(), study.l2, study.batch_size,
                              study.shuffle};
  const Index rounds = checked_rounds(study, task.train.size());
  const Index rounds_per_pass = pieces_in(task.train.size(), study.batch_size);
  const OutputFolder folder(study.out, "regret-" + task.name);
  folder.claim({}, "choose another --out");
  const Rows facts = regret_facts(task, study, rounds);
  announce(facts, observer);

  RegretOutcome outcome{.folder = folder.path(),
                        .horizons = horizons_up_to(rounds),
                        .runs = plan(study, {pieces_in(rounds, rounds_per_pass), rounds_per_pass})};
  Tally tally(observer, std::ssize(outcome.runs), rounds * std::ssize(outcome.runs));
  run_side_by_side(std::ssize(outcome.runs), [&](Index i, Index /*threads*/) {
    play(problem, outcome.horizons, outcome.runs[i], tally);
  });
  outcome.best = best_fixed_points(problem, study, outcome.horizons, observer);
  for (RegretRun& run : outcome.runs) {
    for (const BestFixedPoint& best : outcome.best[run.seed - study.seed]) {
      run.regret.push_back(run.total_loss[run.regret.size()] -
                           static_cast<double>(best.rounds) * best.mean_loss);
    }
  }

  outcome.summary = regret_summary(outcome);
  Report report("Regret on " + task.name);
  add_regret(report, outcome);
  report.add_facts("Settings", facts);
  add_bounds(report, play_theorems({.seed = study.seed}));
  write_file_atomically(folder.file(file_name::regret), regret_csv(outcome));
  report.write(folder.file(file_name::report));
  return outcome;
}

}  // namespace gradus::lab
