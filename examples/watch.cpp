// Looks inside training: each step of one weight, and a record of every layer.
#include <gradus/lab.hpp>
#include <iostream>

using namespace gradus;

int main() {
  const Task task = load_task("spirals");
  nn::Sequential model = nn::make("linear:16 tanh linear", task.train.sample_shape(), 3);
  optim::Adam optimizer(model.parameters(), {.lr = 0.01});

  optim::Watch watch(model, optimizer, "0.weight[3,1]", [](const optim::WatchedStep& step) {
    if (step.step == 10) {
      std::cout << to_text(step);
    }
  });
  optim::Inspector inspector(model, optimizer);
  fit(model, optimizer, task.train, {.epochs = 2, .probes = {&watch, &inspector}});

  for (const optim::LayerRecord& record : inspector.records()) {
    std::cout << "step " << record.step << " moved " << record.parameter << " by "
              << record.update_ratio() << " of its norm\n";
  }
}
