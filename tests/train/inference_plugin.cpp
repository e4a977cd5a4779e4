// A plug-in with Gradus inside. The loader gives each thread a plug-in's thread-local data on first
// use, with malloc, so allocation_test.cpp sees here whether inference touches any.
#include "support/own_modules.hpp"

using namespace gradus;

// Calls `host(work)` for each model. The work is one inference.
extern "C" void for_each_inference(const std::function<void(const std::function<void()>&)>& host) {
  for (const auto& [name, model, sample] : testing::real_time_models()) {
    const nn::Inference prepared(model, sample);
    nn::Inference ready = prepared;
    const std::vector<float> input(sample.product(), 0.5F);
    std::vector<float> output(ready.output_shape().product());
    host([&] { ready.run(input, output); });
  }
}
