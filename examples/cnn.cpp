// A convolutional network on Fashion-MNIST, trained by LPSGDM.  Usage: cnn [DATA [EPOCHS]]
#include <gradus/lab.hpp>
#include <iostream>

using namespace gradus;

class Network : public nn::Module {
 public:
  Network(const Shape& image, Index classes)
      : features_(register_module(
            "features", nn::Sequential{nn::Conv2d(image[0], 32, 3, {.padding = 1}), nn::ReLU(),
                                       nn::MaxPool2d(2), nn::Conv2d(32, 64, 3, {.padding = 1}),
                                       nn::ReLU(), nn::MaxPool2d(2)})),
        classifier_(register_module(
            "classifier",
            nn::Sequential{nn::Dropout(0.25), nn::Linear(64 * (image[1] / 4) * (image[2] / 4), 128),
                           nn::ReLU(), nn::Linear(128, classes)})) {}

  Tensor forward(const Tensor& images) override {
    return classifier_(features_(images).flatten(1));
  }

 private:
  nn::Sequential features_;
  nn::Sequential classifier_;
};

int main(int argc, char** argv) try {
  const Task task = load_task(argc > 1 ? argv[1] : "fashion-mnist");
  const Index epochs = argc > 2 ? std::stoi(argv[2]) : 8;
  const Index steps = steps_per_epoch(task.train.size(), BatchOptions().size);

  manual_seed(1);
  Network model(task.train.sample_shape(), task.outputs());
  std::cout << nn::summary(model, task.train.sample_shape());
  // Its steps shrink by themselves as p falls to 2, so it needs no schedule.
  optim::Lpsgdm optimizer(model.parameters(),
                          {.lr = 8e-3, .epochs = epochs, .steps_per_epoch = steps});

  for (Index epoch = 1; epoch <= epochs; ++epoch) {
    for (const auto& [images, labels] : Batches(task.train, {.epoch = epoch})) {
      optimizer.zero_grad();
      cross_entropy(model(images), labels).backward();
      optimizer.step();
    }
    const Score score = evaluate(model, task.test);
    std::cout << "epoch " << epoch << ": test accuracy " << score.accuracy << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "cnn: " << error.what() << '\n';
  return 1;
}
