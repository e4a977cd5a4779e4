#include "gradus/optim/inspector.hpp"

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/math.hpp"
#include "gradus/runtime/random.hpp"
#include "optim/sum_of_squares.hpp"

namespace gradus::optim {
namespace {

// A record costs as much as a few steps of a tiny model. Later gaps are a share of the run so
// far, so that a run of any length has a few hundred records at most.
constexpr Index shortest_gap = 32;
constexpr Index steps_per_gap = 16;

double norm(const Tensor& values) {
  return std::sqrt(sum_of_squares(values.detach()));
}

// The same elements of any array that is shaped like `layout`: one from each of some equal
// stretches. They are scattered, since a fixed stride could fall on a single column.
std::vector<double> sample(const Array& array, const Array& layout) {
  const Array values = array.laid_out_like(layout);
  const Index size = values.numel();
  const Index count = std::min(size, Inspector::most_sampled);
  std::vector<double> picked(count);
  with_float_type(values.dtype(), [&]<class T>(T) {
    for (Index i = 0; i < count; ++i) {
      const auto within = static_cast<Index>(RandomStream().bits(i) % (size / count));
      picked[i] = values.data<T>()[i * size / count + within];
    }
  });
  return picked;
}

}  // namespace

double Histogram::edge(int bin) {
  return std::pow(10, static_cast<double>(bin) / bins_per_decade);
}

void Histogram::add(double value) {
  if (value == 0) {
    ++zeros;
  } else if (std::isfinite(value)) {
    ++counts[static_cast<int>(std::floor(bins_per_decade * std::log10(std::abs(value))))];
  }
}

Inspector::Inspector(const nn::Module& model, const Optimizer& optimizer, Index every)
    : optimizer_(optimizer), every_(every) {
  throw_unless(every >= 0, "Inspector: every cannot be negative, but it is ", every);
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (const auto place = optimizer.place_of(parameter)) {
      layers_.push_back({name, *place});
    }
  }
  throw_unless(!layers_.empty(), "Inspector: the optimizer trains no parameter of this model");
}

void Inspector::before_clipping() {
  if (!is_due()) {
    return;
  }
  for (Layer& layer : layers_) {
    const Tensor gradient = optimizer_.parameters()[layer.index].grad();
    if (gradient.defined() && !layer.gradient_norm) {
      layer.gradient_norm = norm(gradient);
    }
  }
}

void Inspector::before_step() {
  if (!is_due()) {
    return;
  }
  before_clipping();  // for a loop that does not clip
  for (Layer& layer : layers_) {
    const Tensor& parameter = optimizer_.parameters()[layer.index];
    if (layer.gradient_norm && !layer.weights.defined()) {
      layer.weights = parameter.array().clone();
      layer.gradients = sample(parameter.grad().array(), layer.weights);
    }
  }
}

void Inspector::after_step() {
  const Index step = optimizer_.steps_taken();
  if (step < next_step_) {
    return;
  }
  for (Layer& layer : layers_) {
    if (layer.weights.defined()) {
      records_.push_back(measure(layer));
    }
    layer = {layer.name, layer.index};
  }
  next_step_ = step + (every_ > 0 ? every_ : std::max(shortest_gap, step / steps_per_gap));
}

LayerRecord Inspector::measure(const Layer& layer) const {
  const Tensor update = optimizer_.parameters()[layer.index].detach() - Tensor(layer.weights);
  LayerRecord record{.step = optimizer_.steps_taken(),
                     .parameter = layer.name,
                     .gradient_norm = layer.gradient_norm.value_or(0),
                     .weight_norm = norm(layer.weights),
                     .update_norm = norm(update),
                     .lr = optimizer_.lr(optimizer_.group_of(layer.index))};

  Histogram& rates = record.histograms.emplace_back(Histogram{"effective_rate"});
  const std::vector<double> changes = sample(update.array(), layer.weights);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    rates.add(changes[i] / layer.gradients[i]);
  }

  for (const auto& [name, values] : optimizer_.slots_of(layer.index)) {
    if (values.defined()) {
      const Array& layout =
          values.shape() == layer.weights.shape() ? layer.weights : values.array().dense();
      Histogram& histogram = record.histograms.emplace_back(Histogram{name});
      for (const double value : sample(values.array(), layout)) {
        histogram.add(value);
      }
    }
  }
  record.p = optimizer_.lp_norm(layer.index);
  record.rho = (record.p - 2) / (record.p - 1);
  return record;
}

}  // namespace gradus::optim
