#pragma once

#include <map>
#include <optional>

#include "gradus/nn/module.hpp"
#include "gradus/optim/optimizer.hpp"
#include "gradus/optim/probe.hpp"

namespace gradus::optim {

/// Magnitudes, counted in bins of half a decade. Values that are not finite are left out.
struct Histogram {
  static constexpr int bins_per_decade = 2;

  /// Bin `bin` runs from `edge(bin)` to below `edge(bin + 1)`.
  static double edge(int bin);

  void add(double value);

  std::string quantity;  ///< "effective_rate", or the name of a slot of the rule
  std::map<int, Index> counts = {};
  Index zeros = 0;
};

/// What one step did to one parameter tensor.
struct LayerRecord {
  Index step = 0;
  std::string parameter;
  double gradient_norm = 0;  ///< before clipping
  double weight_norm = 0;    ///< before the step
  double update_norm = 0;
  double lr = 0;
  double p = std::numeric_limits<double>::quiet_NaN();  ///< of the l_p rules only
  double rho = std::numeric_limits<double>::quiet_NaN();

  /// Of the effective rate, change / gradient, and then of each slot after the step. A large tensor
  /// is represented by a fixed sample of its elements.
  std::vector<Histogram> histograms = {};

  double update_ratio() const { return update_norm / weight_norm; }
};

/// Records, now and then, what a step does to each of a model's parameters.
class Inspector final : public Probe {
 public:
  static constexpr Index most_sampled = 512;

  /// It records the first step that it sees, and then one in `every`. With 0 that is one in 32 at
  /// first, and later ever fewer. The optimizer must outlive the inspector.
  Inspector(const nn::Module& model, const Optimizer& optimizer, Index every = 0);

  /// By step, and then in the model's order. A parameter with no gradient gets no record.
  const std::vector<LayerRecord>& records() const { return records_; }

  void before_clipping() override;
  void before_step() override;
  void after_step() override;

 private:
  struct Layer {
    std::string name;
    std::size_t index;  // among the optimizer's parameters
    std::optional<double> gradient_norm = {};
    Array weights = {};  // from before the step under way, if that is to be recorded
    std::vector<double> gradients = {};
  };

  bool is_due() const { return optimizer_.steps_taken() + 1 >= next_step_; }
  LayerRecord measure(const Layer& layer) const;

  const Optimizer& optimizer_;
  Index every_;
  Index next_step_ = 1;
  std::vector<Layer> layers_;
  std::vector<LayerRecord> records_;
};

}  // namespace gradus::optim
