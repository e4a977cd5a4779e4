#include "lab/compare/sweep.hpp"

#include <algorithm>
#include <mutex>
#include <thread>

#include "gradus/optim/registry.hpp"
#include "gradus/train/batches.hpp"
#include "lab/compare/ledger.hpp"
#include "lab/compare/plan.hpp"
#include "lab/measures.hpp"
#include "lab/side_by_side.hpp"
#include "lab/training_plan.hpp"

namespace gradus::lab {
namespace {

constexpr auto polling_interval = std::chrono::milliseconds(10);

// Its arrays, without its few counters and numbers.
Index state_bytes(const optim::Optimizer& optimizer) {
  Index bytes = 0;
  for (const auto& [key, state] : under_prefix("rule.", optimizer.state_dict())) {
    const bool is_array = is_floating(state.dtype()) && !key.ends_with("numbers") &&
                          key.find("own.") == std::string::npos;
    bytes += is_array ? state.numel() * byte_size(state.dtype()) : 0;
  }
  return bytes;
}

void add_scores(TrialResult& result, const Setup& setup, nn::Module& model) {
  const auto score = setup.schema.is_regression() ? &Assessment::rmse : &Assessment::accuracy;
  const Assessment test = setup.assess(model, setup.test());
  result.test_score = test.*score;
  result.test_r2 = test.r2.value;
  result.test_groups = test.groups;
  if (setup.fit.validation) {
    result.validation_score = (setup.assess(model, *setup.fit.validation).*score).value;
  }
}

// The places of this rank's trials, among those that the first rank has not finished. They are
// dealt in turn, like cards, so that each rank gets some of every optimizer and rate.
std::vector<Index> own_places(const std::vector<Trial>& trials, Ranks* ranks) {
  Replicas alone;
  Replicas& team = ranks != nullptr ? *ranks : alone;
  std::string is_finished;
  for (const Trial& trial : trials) {
    is_finished += trial.finished ? 'y' : 'n';
  }
  is_finished = team.from_first(is_finished);
  std::vector<Index> places;
  for (Index place = 0, dealt = 0; place < std::ssize(trials); ++place) {
    if (is_finished[place] == 'n' && dealt++ % team.count() == team.rank()) {
      places.push_back(place);
    }
  }
  return places;
}

class Sweep {
 public:
  Sweep(const Setup& setup, std::vector<Trial>& trials, Ranks* ranks, Observer& observer,
        const std::function<void(const Trial&)>& on_finished)
      : setup_(setup),
        trials_(trials),
        ranks_(ranks),
        is_first_(ranks == nullptr || ranks->is_first()),
        on_finished_(on_finished),
        trial_steps_(setup.length().epochs * setup.length().steps_per_epoch),
        own_(own_places(trials, ranks)),
        tally_(is_first_ ? observer : silent_, std::ssize(trials), trial_steps_ * std::ssize(own_),
               std::count_if(trials.begin(), trials.end(), std::mem_fn(&Trial::finished))) {}

  void run() {
    run_side_by_side(std::ssize(own_), [&](Index i, Index threads) { train(own_[i], threads); });
    while (is_first_ && !tally_.all_done()) {
      std::this_thread::sleep_for(polling_interval);
      advance(0);
    }
  }

 private:
  void train(Index place, Index threads) {
    const Trial& trial = trials_[place];
    nn::Sequential model = setup_.make_model(trial.seed);
    const auto optimizer = optim::make(trial.options, model);
    TrialResult result{.threads = threads};
    FitOptions options = fit_options_for(setup_, optimizer->traits());
    // Progress is counted in the setup's own steps, of which a full batch stands for many.
    const Index worth =
        setup_.length().steps_per_epoch / steps_per_epoch(setup_.train.size(), options.batch_size);
    options.seed = trial.seed;
    options.on_step = [&](const StepReport& /*step*/) {
      advance(worth);
      return true;
    };
    options.on_epoch = [&](const std::vector<EpochReport>& history) {
      result.history.push_back(history.back());
      return true;
    };
    try {
      fit(model, *optimizer, setup_.train, options);
      add_scores(result, setup_, model);
    } catch (const Diverged&) {
      result.diverged = true;
      advance(trial_steps_ - worth * optimizer->steps_taken());
    }
    result.state_bytes = state_bytes(*optimizer);
    hand_in(place, result);
  }

  // A message to the first rank is the result's numbers, and then the trial's place.
  void hand_in(Index place, const TrialResult& result) {
    const std::lock_guard lock(mutex_);
    if (is_first_) {
      return accept(place, result);
    }
    std::vector<double> message = to_numbers(result);
    message.push_back(static_cast<double>(place));
    ranks_->send_to_first(message);
  }

  void collect_messages() {
    const std::lock_guard lock(mutex_);
    while (const auto message = ranks_->receive()) {
      accept(static_cast<Index>(message->back()),
             result_from(std::span(*message).first(message->size() - 1)));
    }
  }

  void accept(Index place, const TrialResult& result) {
    Trial& trial = trials_[place];
    trial.result = result;
    trial.finished = true;
    on_finished_(trial);
    tally_.finish_run(to_text(trial) + ": " +
                      (result.diverged
                           ? concat_text("diverged in epoch ", result.history.size() + 1)
                           : concat_text("test ", score_name(setup_.schema), " ",
                                         score_text(result.test_score.value))));
  }

  void advance(Index steps) {
    if (is_first_ && ranks_ != nullptr) {
      collect_messages();
    }
    tally_.advance(steps);
  }

  const Setup& setup_;
  std::vector<Trial>& trials_;
  Ranks* ranks_;
  bool is_first_;
  const std::function<void(const Trial&)>& on_finished_;
  Index trial_steps_;
  std::vector<Index> own_;
  Observer silent_;
  Tally tally_;
  std::mutex mutex_;  // for the results and the messages
};

}  // namespace

void run_sweep(const Setup& setup, std::vector<Trial>& trials, Ranks* ranks, Observer& observer,
               const std::function<void(const Trial&)>& on_finished) {
  Sweep(setup, trials, ranks, observer, on_finished).run();
}

}  // namespace gradus::lab
