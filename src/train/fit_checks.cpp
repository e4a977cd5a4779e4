#include "train/fit_checks.hpp"

#include <array>
#include <cmath>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"
#include "train/metrics.hpp"
#include "train/monitor.hpp"
#include "train/scoped_seed.hpp"

namespace gradus {
namespace {

void check_held_out(const std::optional<Dataset>& data, const char* name,
                    const FitOptions& options) {
  if (data) {
    throw_unless(data->size() > 0, "fit: the ", name, " set is empty");
    check_metrics(options.metrics, *data);
  }
}

void check_monitor(const FitOptions& options) {
  std::vector<std::string> names{"loss", "accuracy"};
  for (const Metric& metric : options.metrics) {
    names.push_back(metric.name);
  }
  throw_unless(std::count(names.begin(), names.end(), options.monitor.name) > 0,
               "fit: monitor must name one of ", join_text(names), ", but it is '",
               options.monitor.name, "'");
  throw_unless(options.patience > 0 || follows_loss(options.monitor),
               "fit: monitor is for early stopping, so it needs a patience");
}

// Those with the extreme labels are the likeliest to be refused. A source is not searched for them.
Score score_two_samples(nn::Module& model, const Dataset& data, const Criterion& loss) {
  std::array<Index, 2> rows{0, data.size() - 1};
  if (data.has_labels() && data.is_in_memory()) {
    const Tensor labels = data.targets();
    const Index labels_a_row = labels.numel() / data.size();
    rows = {labels.argmin().item<Index>() / labels_a_row,
            labels.argmax().item<Index>() / labels_a_row};
  }
  const ScopedSeed leaves_no_trace(0);
  return evaluate(model, data.subset(rows), loss);
}

}  // namespace

const FitOptions& checked(const FitOptions& options, const Dataset& train) {
  throw_unless(train.size() > 0, "fit: there are no training samples");
  check_held_out(options.validation, "validation", options);
  check_held_out(options.test, "test", options);
  throw_unless(options.epochs > 0 && options.epochs <= std::numeric_limits<int>::max(),
               "fit: epochs must be from 1 to ", std::numeric_limits<int>::max(), ", but it is ",
               options.epochs);
  throw_unless(options.micro_batches > 0, "fit: micro_batches must be positive, but it is ",
               options.micro_batches);
  throw_unless(options.scoring_batch_size > 0,
               "fit: scoring_batch_size must be positive, but it is ", options.scoring_batch_size);
  throw_unless(options.max_steps.value_or(0) >= 0, "fit: max_steps cannot be negative");
  throw_unless(options.patience <= 0 || options.validation,
               "fit: patience needs a validation set; make one with hold_out");
  throw_unless(options.metrics.empty() || options.validation || options.test,
               "fit: metrics need a validation or a test set; make one with hold_out");
  check_monitor(options);
  return options;
}

void try_out_held_out(nn::Module& model, const FitOptions& options) {
  if (options.validation) {
    const Score score = score_two_samples(model, *options.validation, options.loss);
    throw_unless(options.monitor.name != "accuracy" || !std::isnan(score.accuracy),
                 "fit: monitor cannot follow the accuracy, since the output names no labels");
  }
  if (options.test) {
    score_two_samples(model, *options.test, options.loss);
  }
}

// Infinity times 0 is NaN. A buffer may well be infinite, as a mask is.
std::optional<std::string> find_diverged_weight(const nn::Module& model) {
  for (const auto& [key, weight] : model.state_dict()) {
    const Tensor values = weight.requires_grad() ? weight.detach() * 0 : weight;
    if (is_nan(values).any().item<bool>()) {
      return key;
    }
  }
  return {};
}

}  // namespace gradus
