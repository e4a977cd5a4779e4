// A multilayer perceptron on Fashion-MNIST.  Usage: mlp [DATA [EPOCHS]]
#include <gradus/lab.hpp>
#include <iostream>

using namespace gradus;

int main(int argc, char** argv) try {
  const Task task = load_task(argc > 1 ? argv[1] : "fashion-mnist");
  const Index epochs = argc > 2 ? std::stoi(argv[2]) : 12;
  const Index batch_size = 128;

  manual_seed(1);
  nn::Sequential model{nn::Flatten(),  //
                       nn::Linear(task.train.sample_shape().product(), 256),
                       nn::ReLU(),
                       nn::Linear(256, 128),
                       nn::ReLU(),  //
                       nn::Linear(128, task.outputs())};
  optim::Adam optimizer(model.parameters(), {.lr = 2e-3});
  optim::Scheduler scheduler(optimizer, "cosine",
                             {epochs, steps_per_epoch(task.train.size(), batch_size)});

  for (Index epoch = 1; epoch <= epochs; ++epoch) {
    for (const auto& [images, labels] : Batches(task.train, {.size = batch_size, .epoch = epoch})) {
      optimizer.zero_grad();
      const Tensor loss = cross_entropy(model(images), labels);
      loss.backward();
      optimizer.step();
      scheduler.step();
    }
    std::cout << "epoch " << epoch << ": test accuracy " << evaluate(model, task.test).accuracy
              << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "mlp: " << error.what() << '\n';
  return 1;
}
