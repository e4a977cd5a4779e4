#include "gradus/train/fit.hpp"

#include <cmath>

#include "gradus/nn/summary.hpp"
#include "gradus/optim/parameters.hpp"
#include "gradus/train/batches.hpp"
#include "train/averaged_model.hpp"
#include "train/fit_checks.hpp"
#include "train/monitor.hpp"
#include "train/run_file.hpp"
#include "train/settings.hpp"
#include "train/shared_work.hpp"

namespace gradus {
namespace {

using Clock = RunFile::Clock;

// The run's schedule ends with it. Its last factor, often 0, must not hold back later training.
struct RestoreFactor {
  ~RestoreFactor() { optimizer.set_lr_factor(factor); }

  optim::Optimizer& optimizer;
  double factor;
};

class Run {
 public:
  Run(nn::Module& model, optim::Optimizer& optimizer, const Dataset& train,
      const FitOptions& options)
      : model_(model),
        optimizer_(optimizer),
        train_(train),
        options_(checked(options, train)),
        replicas_(options.replicas != nullptr ? *options.replicas : alone_),
        epoch_steps_(steps_per_epoch(train.size(), options.batch_size)),
        last_step_(std::min(options.epochs * epoch_steps_,
                            options.max_steps.value_or(std::numeric_limits<Index>::max()))),
        scheduler_(optimizer, options.schedule, {options.epochs, epoch_steps_}),
        file_({model, optimizer, &scheduler_}, train, options, replicas_) {
    optimizer.train();
    if (replicas_.count() > 1) {
      Metadata settings = all_settings(file_.state());
      settings.merge(
          Metadata{{"epochs", to_text(options.epochs)}, {"last step", to_text(last_step_)}});
      replicas_.require_same(settings);
      replicas_.copy_from_first(model.state_dict());
    }
    try_out_held_out(model, options);
    if (std::optional<Progress> resumed = file_.open(epoch_steps_)) {
      progress_ = std::move(*resumed);
    } else {
      progress_.first_order = choose_first_order();
    }
    progress_.planned_epochs = options.epochs;
  }

  FitResult run() {
    model_.train();
    bool wanted = true;
    while (wanted && progress_.step < last_step_ && !out_of_patience()) {
      wanted = train_epoch();
    }
    save();
    if (wanted) {
      check_weights();
    }
    AveragedModel(model_, optimizer_, train_, options_).keep();
    return wanted ? finish() : FitResult{.end = FitEnd::callback, .history = progress_.history};
  }

 private:
  Index epochs_done() const { return std::ssize(progress_.history); }

  bool out_of_patience() const {
    return options_.patience > 0 && epochs_done() - progress_.best_epoch >= options_.patience;
  }

  // With a seed, a run starts past any order that its optimizer has trained on.
  Index choose_first_order() const {
    constexpr std::uint64_t orders = std::uint64_t{1} << 52U;  // a double holds each exactly
    const bool is_fresh = !options_.seed && batch_options().is_random(train_);
    const auto own = is_fresh ? static_cast<Index>(next_random_stream().below(orders, 0))
                              : optimizer_.steps_taken();
    return static_cast<Index>(replicas_.sum(replicas_.is_first() ? static_cast<double>(own) : 0));
  }

  BatchOptions batch_options() const {
    return {.size = options_.batch_size,
            .shuffle = options_.shuffle,
            .seed = options_.seed,
            .epoch = progress_.first_order + epochs_done(),
            .augmentation = options_.augmentation,
            .dtype = nn::parameter_dtype(model_)};
  }

  void check_finite(double value, std::string_view what, Index step) const {
    if (!std::isfinite(value)) {
      throw Diverged(concat_text("training diverged at step ", step, ", in epoch ",
                                 pieces_in(step, epoch_steps_), ": ", what, " is ", value,
                                 "; try a lower learning rate"));
    }
  }

  void check_weights() const {
    if (const std::optional<std::string> key = find_diverged_weight(model_)) {
      check_finite(NAN, "a value of " + *key, progress_.step);
    }
  }

  void save() {
    if (file_.is_written()) {
      const Clock::time_point start = Clock::now();
      check_weights();
      file_.save(progress_, start);
    }
  }

  void count_time() {
    const Clock::time_point now = Clock::now();
    progress_.seconds +=
        std::chrono::duration<double>(now - std::exchange(counted_until_, now)).count();
  }

  void tell_probes(void (optim::Probe::*event)()) const {
    for (optim::Probe* probe : options_.probes) {
      (probe->*event)();
    }
  }

  // Returns the gradients' norm from before, if it had to be found.
  double clip_gradients() const {
    if (options_.clip_value != 0) {
      optim::clip_grad_value(optimizer_.parameters(), options_.clip_value);
    }
    return options_.clip_norm != 0
               ? optim::clip_grad_norm(optimizer_.parameters(), options_.clip_norm)
               : 0;
  }

  // Leaves the batch's gradients in the parameters. Any later evaluation in a step is the
  // optimizer's own affair: a line search may well try a point where the loss is not finite.
  Tensor compute_gradients(const MultiBatch& batch) {
    optimizer_.zero_grad();
    const std::vector<Tensor>& trained = optimizer_.parameters();
    const double mean = backward_in_parts(model_, trained, batch, options_, replicas_);
    if (!std::exchange(is_first_evaluation_, false)) {
      clip_gradients();
      return Operand(mean).tensor();
    }
    check_finite(mean, "the loss", progress_.step + 1);
    throw_unless(
        progress_.step > 0 || std::any_of(trained.begin(), trained.end(),
                                          [](const Tensor& x) { return x.grad().defined(); }),
        "fit: no parameter of the optimizer gets a gradient; is it this model's?");
    tell_probes(&optim::Probe::before_clipping);
    check_finite(clip_gradients(), "the gradient's norm", progress_.step + 1);
    tell_probes(&optim::Probe::before_step);
    return Operand(mean).tensor();
  }

  StepReport train_step(const MultiBatch& batch) {
    progress_.last_lr = optimizer_.lr();
    if (options_.schedule.factor) {
      progress_.schedule_marks += schedule_mark(progress_.step, optimizer_.lr_factor());
    }
    is_first_evaluation_ = true;
    const double loss = optimizer_.step([&] { return compute_gradients(batch); }).item();
    tell_probes(&optim::Probe::after_step);
    scheduler_.step();
    const auto samples = static_cast<double>(batch.size());
    progress_.loss_sum += loss * samples;
    progress_.samples += samples;
    count_time();
    return {++progress_.step, last_step_, epochs_done() + 1, loss, progress_.last_lr};
  }

  // Trains to the end of the epoch under way, or of the run. Returns whether the callbacks go on.
  bool train_epoch() {
    const Batches batches(train_, batch_options());
    const Index epoch_end = (epochs_done() + 1) * epoch_steps_;
    bool wanted = true;
    while (wanted && progress_.step < std::min(epoch_end, last_step_)) {
      if (file_.is_overdue(counted_until_)) {
        save();
      }
      const StepReport report = train_step(batches.multi_batch(progress_.step % epoch_steps_));
      wanted = replicas_.all_agree(!options_.on_step || options_.on_step(report));
    }
    if (progress_.step == epoch_end) {
      wanted = end_epoch() && wanted;
      counted_until_ = Clock::now();  // the callback's time is no epoch's
      if (file_.is_worth_saving()) {
        save();  // last, since the callback may have changed the rate
      }
    }
    return wanted;
  }

  EpochReport report_so_far() {
    const auto score = [&](const std::optional<Dataset>& data) {
      if (!data) {
        return Score();
      }
      Score measured = evaluate_in_parts(
          model_, *data, {options_.loss, options_.metrics, options_.scoring_batch_size}, replicas_);
      check_finite(measured.loss, "the loss on held-out data", progress_.step);
      return measured;
    };
    EpochReport report{.epoch = pieces_in(progress_.step, epoch_steps_),
                       .step = progress_.step,
                       .train_loss = progress_.loss_sum / progress_.samples,
                       .lr = progress_.last_lr,
                       .validation = score(options_.validation),
                       .test = score(options_.test)};
    count_time();
    report.seconds = progress_.seconds;
    return report;
  }

  bool is_best(const EpochReport& report) const {
    return progress_.best_epoch == 0 ||
           beats(report.validation, progress_.history[progress_.best_epoch - 1].validation,
                 options_.monitor);
  }

  // Returns whether the callback goes on. It sees the weights that were scored.
  bool end_epoch() {
    const AveragedModel averaged(model_, optimizer_, train_, options_);
    const EpochReport report = report_so_far();
    if (options_.patience > 0 && is_best(report)) {
      progress_.best_epoch = report.epoch;
      progress_.best_weights = snapshot_tensors(model_.state_dict());
    }
    progress_.history.push_back(report);
    progress_.loss_sum = progress_.samples = progress_.seconds = 0;
    scheduler_.observe(options_.validation ? report.validation.loss : report.train_loss);
    return replicas_.all_agree(!options_.on_epoch || options_.on_epoch(progress_.history));
  }

  FitResult finish() {
    FitResult result{.history = progress_.history};
    if (epochs_done() < options_.epochs) {
      result.end = out_of_patience() ? FitEnd::no_improvement : FitEnd::max_steps;
    }
    if (progress_.samples > 0 || progress_.step == 0) {
      result.history.push_back(report_so_far());
    }
    result.kept = result.history.back();
    if (options_.patience > 0 && !is_best(result.kept)) {
      result.kept = progress_.history[progress_.best_epoch - 1];
      copy_tensors("fit: the best weights do not match the model", progress_.best_weights,
                   model_.state_dict());
    }
    return result;
  }

  nn::Module& model_;
  optim::Optimizer& optimizer_;
  const Dataset& train_;
  const FitOptions& options_;
  Replicas alone_;
  Replicas& replicas_;
  Index epoch_steps_;
  Index last_step_;
  optim::Scheduler scheduler_;
  RunFile file_;
  Progress progress_;
  bool is_first_evaluation_ = true;
  Clock::time_point counted_until_ = Clock::now();
};

}  // namespace

FitResult fit(nn::Module& model, optim::Optimizer& optimizer, const Dataset& train,
              const FitOptions& options) {
  const RestoreFactor restore{optimizer, optimizer.lr_factor()};
  return Run(model, optimizer, train, options).run();
}

}  // namespace gradus
