// A model with two inputs and two outputs, trained on samples that are made as they are needed.
// From a point and a circle, it learns whether the point is inside, and how far it is from the rim.
#include <gradus/gradus.hpp>
#include <iostream>

using namespace gradus;

// A source of batches. One that reads files would fetch the records with these numbers.
MultiBatch draw(std::span<const Index> rows) {
  const Tensor point = randn({std::ssize(rows), 2});
  const Tensor radius = 2 * rand({std::ssize(rows)});
  const Tensor gap = sqrt(square(point).sum(1)) - radius;
  return {.inputs = {point, radius}, .targets = {gap < 0, abs(gap)}};
}

struct TwoHeads : nn::Module {
  nn::Sequential body = register_module("body", nn::make("linear:64 relu linear:64 relu", {3}, 64));
  nn::Linear side = register_module("side", nn::Linear(64, 2));
  nn::Linear distance = register_module("distance", nn::Linear(64, 1));

  std::vector<Tensor> forward_all(const std::vector<Tensor>& inputs) override {
    const Tensor features = body(cat({inputs[0], inputs[1].unsqueeze(1)}, 1));
    return {side(features), distance(features).squeeze(1)};
  }
};

Tensor distance_error(const std::vector<Tensor>& outputs, const std::vector<Tensor>& targets) {
  return sqrt(mse_loss(outputs[1], targets[1]));
}

int main() {
  TwoHeads model;
  optim::Adam optimizer(model.parameters(), {.lr = 0.01});
  // The default loss adds the cross-entropy of the first output to the squared error of the second.
  const FitResult result =
      fit(model, optimizer, Dataset(20'000, draw),
          {.epochs = 20,
           .schedule = [](Index steps) { return 1 / (1 + static_cast<double>(steps) / 200); },
           .metrics = {{"rmse", distance_error}},
           .validation = Dataset(2'000, draw),
           .patience = 3,
           .monitor = {"rmse", Monitor::lowest}});
  const Score& best = result.kept.validation;
  std::cout << "epoch " << result.kept.epoch << ": accuracy " << best.accuracy
            << ", root mean squared error " << best.metrics.at("rmse") << '\n';
}
