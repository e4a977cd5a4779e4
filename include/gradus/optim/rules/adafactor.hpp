#pragma once

#include "gradus/optim/matrices.hpp"
#include "gradus/optim/tensor_optimizer.hpp"

namespace gradus::optim {

/// Adafactor (Shazeer and Stern, 2018), in PyTorch's form. For the last two axes it keeps only the
/// mean squares of the rows and of the columns. Departure: `lr` caps the paper's rate, 1 / sqrt(t).
struct AdafactorRule {
  static constexpr auto name = "adafactor";
  static constexpr auto summary = "RMSProp that keeps only the means of rows and columns";
  static constexpr auto slots = slot_names("rows", "columns", "v");

  Value lr = 0.01;
  Value beta2_decay = -0.8;
  Value eps1 = 0;
  Value eps2 = 1e-3;
  Value d = 1;
  Value weight_decay = 0;

  void declare(auto& option) {
    option("lr", lr, range::non_negative, "a step's size, as a share of the weights'");
    option("beta2_decay", beta2_decay, OptionRange{.low = -1e3, .high = 0, .excludes_high = false},
           "the newest square has the weight t^beta2_decay");
    option("eps1", eps1, range::non_negative,
           "keeps denominators above 0; 0 for the type's rounding");
    option("eps2", eps2, range::non_negative, "the least size that weights count as");
    option("d", d, range::from_one, "the greatest root mean square of u");
    option("weight_decay", weight_decay, range::non_negative, "decoupled weight decay");
  }

  void update(const TensorStep& step, Value& x, const Value& g, Value& rows, Value& columns,
              Value& v) const {
    const Value least = step.sheet.variable("least", eps1 > 0 ? eps1 : rounding_of(step.dtype));
    const Value share = named("share", pow(step.t, beta2_decay));
    const Value rate = named("rate", max(eps2, rms(x)) * min(lr, 1 / sqrt(step.t)));
    decay_weight(x, lr, weight_decay);
    const auto estimate = [&] {
      const Value squares = named("squares", g * g);
      if (!step.is_matrix) {
        v = (1 - share) * v + share * squares;
        return v;
      }
      rows = (1 - share) * rows + share * row_means(squares);
      columns = (1 - share) * columns + share * column_means(squares);
      return named("estimate", matmul(rows / max(mean_of_rows(rows), least), columns));
    };
    const Value u = named("u", g / sqrt(max(estimate(), least * least)));
    x = x - rate * u / max(1, rms(u) / d);
  }

  // The mean of a column, in each of its places.
  static Value mean_of_rows(const Value& rows) {
    return applied(
        "mean", [](const Tensor& r) { return r.mean(-2, true).expand(r.shape()); }, rows);
  }
};

using Adafactor = TensorRuleOptimizer<AdafactorRule>;

}  // namespace gradus::optim
