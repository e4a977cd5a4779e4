#include "bench/workloads.hpp"

#include "adabelief.hpp"
#include "gradus/gradus.hpp"
#include "ops/cases.hpp"

namespace gradus::bench {
namespace {

constexpr Index classes = 10;
constexpr optim::RunLength long_run{.epochs = 100, .steps_per_epoch = 1'000'000};

// A user's own module, which no container can fuse: a gated layer with a shortcut.
class Gated : public nn::Module {
 public:
  explicit Gated(Index width)
      : value_(register_module("value", nn::Linear(width, width))),
        gate_(register_module("gate", nn::Linear(width, width))),
        head_(register_module("head", nn::Linear(width, classes))) {}

  Tensor forward(const Tensor& x) override {
    return head_(x + tanh(value_(x)) * sigmoid(gate_(x)));
  }

 private:
  nn::Linear value_, gate_, head_;
};

Shape sample_of(const Json& job) {
  return job.at("sample").get<std::vector<Index>>();
}

std::shared_ptr<nn::Module> model_of(const Json& job) {
  const std::string text = job.at("model");
  if (text == "gated") {
    return std::make_shared<Gated>(sample_of(job)[0]);
  }
  return std::make_shared<nn::Sequential>(nn::make(text, sample_of(job), classes));
}

Tensor batch_of(const Json& job) {
  return randn(sample_of(job).with_inserted(0, job.at("batch")));
}

Work training_step(const Json& job) {
  const auto model = model_of(job);
  const auto optimizer = std::make_shared<optim::Adam>(model->parameters());
  const Tensor x = batch_of(job);
  return [=, labels = randint(0, classes, {x.size(0)})] {
    optimizer->zero_grad();
    cross_entropy((*model)(x), labels).backward();
    optimizer->step();
  };
}

Work inference(const Json& job) {
  const auto model = model_of(job);
  model->eval();
  return [model, x = batch_of(job)] {
    const NoGrad no_grad;
    (*model)(x);
  };
}

Work real_time_inference(const Json& job) {
  nn::Inference ready(*model_of(job), sample_of(job));
  return [ready, calls = job.at("calls").get<Index>(), input = batch_of(job).to_vector<float>(),
          output = std::vector<float>(classes)]() mutable {
    for (Index call = 0; call < calls; ++call) {
      ready.run(input, output);
    }
  };
}

Shape shape_of(const Json& job) {
  return Shape(job.at("shape").get<std::vector<Index>>());
}

Work optimizer_step(const Json& job) {
  const std::string name = job.at("rule");
  const Tensor x = rand(shape_of(job)).requires_grad_();
  x.set_grad(rand(x.shape()) - 0.5);
  std::shared_ptr<optim::Optimizer> optimizer;
  if (name == AdaBelief<double>::name) {
    optimizer = std::make_shared<optim::RuleOptimizer<AdaBelief>>(std::vector{x});
  } else {
    optimizer = optim::make(name, {x}, long_run, {{"lr", 1e-3}});  // as the peers have
  }
  if (optimizer->traits().needs_closure) {
    return [optimizer, loss = ones({})] { optimizer->step([&] { return loss; }); };
  }
  return [optimizer] { optimizer->step(); };
}

// Five iterations on a badly scaled bowl, from a fresh start.
Work lbfgs_step(const Json& job) {
  return [curvature = linspace(1, 100, shape_of(job).product())] {
    const Tensor x = ones_like(curvature).requires_grad_();
    optim::Lbfgs optimizer({x}, {.max_iter = 5});
    optimizer.step([&] {
      optimizer.zero_grad();
      Tensor loss = (curvature * x * x).sum();
      loss.backward();
      return loss;
    });
  };
}

const testing::OpCase& op_of(const Json& job) {
  return find_by_name(testing::op_cases(), job.at("op").get<std::string>(), "op");
}

Work op_both_ways(const Json& job) {
  const std::vector<Tensor> inputs = op_inputs(job);
  for (const Tensor& input : inputs) {
    input.requires_grad_(is_floating(input.dtype()));
  }
  const auto& function = op_of(job).function;
  return [=, gradient = ones_like(function(inputs))] {
    for (const Tensor& input : inputs) {
      input.zero_grad();
    }
    if (const Tensor y = function(inputs); y.requires_grad()) {
      y.backward(gradient);
    }
  };
}

Work file_transfer(const Json& job) {
  const auto model = model_of(job);
  const std::string path = job.at("path");
  save(path, *model);
  if (job.at("kind") == "save") {
    return [=] { save(path, *model); };
  }
  return [=] { load(path, *model); };
}

Work training_epoch(const Json& job) {
  const auto model = model_of(job);
  const auto optimizer = std::make_shared<optim::Adam>(model->parameters());
  const Index rows = job.at("rows");
  const Dataset data((rand(sample_of(job).with_inserted(0, rows)) * 256).to(DType::u8),
                     randint(0, classes, {rows}));
  return [=] { fit(*model, *optimizer, data); };
}

}  // namespace

std::vector<Tensor> op_inputs(const Json& job) {
  manual_seed(0);
  return op_of(job).inputs(job.at("scale") == "large" ? testing::Scale::large
                                                      : testing::Scale::small);
}

Work prepare(const Json& job) {
  static const std::map<std::string, Work (*)(const Json&)> kinds{
      {"step", training_step},
      {"infer", inference},
      {"real-time", real_time_inference},
      {"rule", optimizer_step},
      {"lbfgs", lbfgs_step},
      {"op", op_both_ways},
      {"save", file_transfer},
      {"load", file_transfer},
      {"fit", training_epoch},
      {"peak", [](const Json& peak) { return multiply_adds(peak.at("gigaflop")); }},
      {"loop", [](const Json& loop) {
         return plain_loop(
             shape_of(loop).product(),
             optim::make_rule(loop.at("rule").get<std::string>(), long_run)->slots().size());
       }}};
  return kinds.at(job.at("kind"))(job);
}

}  // namespace gradus::bench
