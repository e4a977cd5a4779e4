// Gradus's side of the comparisons with PyTorch:
//
//     parity COMMAND REQUEST.safetensors REPLY.safetensors
//
// A request's settings are its metadata.
#include <iostream>

#include "gradus/gradus.hpp"
#include "gradus/optim/scheduler.hpp"
#include "ops/cases.hpp"

namespace gradus::testing {
namespace {

Index count_in(const TensorFile& request, const std::string& key) {
  return static_cast<Index>(parse_number(request.metadata.at(key), key));
}

optim::RunLength length_in(const TensorFile& request) {
  return {count_in(request, "epochs"), count_in(request, "steps_per_epoch")};
}

// For each op: fresh inputs "NAME:x0", and results such as "NAME:f32:y" and "NAME:f64:dx0".
TensorFile run_ops(const TensorFile& request) {
  TensorFile reply;
  for (const OpCase& op : op_cases()) {
    if (op.is_random) {
      continue;
    }
    // The seed is the case's own, so that a new row leaves the other rows' fixtures as they are.
    RandomStream stream{static_cast<std::uint64_t>(count_in(request, "seed"))};
    for (const char letter : op.name) {
      stream = stream.branch(letter);
    }
    manual_seed(stream.key);
    const std::vector<Tensor> inputs =
        op.inputs(request.metadata.at("scale") == "tiny" ? Scale::tiny : Scale::small);
    reply.metadata.emplace(op.name, op.torch);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      reply.tensors.emplace(concat_text(op.name, ":x", i), inputs[i]);
    }
    for (const DType dtype : {DType::f32, DType::f64}) {
      reply.tensors.merge(
          with_prefix(concat_text(op.name, ":", dtype, ":"), all_derivatives(op, inputs, dtype)));
    }
    if (op.has_special_values) {
      reply.tensors.emplace(op.name + ":special", special_input());
    }
  }
  return reply;
}

// The parameter after each step, from "start" and a row of "gradients" a step.
TensorFile run_rule(const TensorFile& request) {
  const Tensor x = request.tensors.at("start").clone().requires_grad_();
  const auto optimizer = optim::make(request.metadata.at("optimizer"), {x}, length_in(request));
  std::vector<Tensor> path;
  for (const Tensor& gradient : split(request.tensors.at("gradients"), 1)) {
    x.set_grad(gradient[0]);
    optimizer->step();
    path.push_back(x.detach().clone());
  }
  return {{{"path", stack(path)}}};
}

// The same for L-BFGS, on a regularised softmax regression of "labels" on "inputs".
TensorFile run_lbfgs(const TensorFile& request) {
  const Tensor x = request.tensors.at("start").clone().requires_grad_();
  const auto optimizer = optim::make(request.metadata.at("optimizer"), {x});
  std::vector<Tensor> path;
  for (Index step = 0; step < count_in(request, "steps"); ++step) {
    optimizer->step([&] {
      optimizer->zero_grad();
      const Tensor logits = linear(request.tensors.at("inputs"), x);
      Tensor loss = cross_entropy(logits, request.tensors.at("labels")) + 0.01 * square(x).sum();
      loss.backward();
      return loss;
    });
    path.push_back(x.detach().clone());
  }
  return {{{"path", stack(path)}}};
}

// The rate of each step, where it starts as 1 and the epochs end with "losses".
TensorFile run_schedule(const TensorFile& request) {
  const optim::RunLength length = length_in(request);
  optim::Sgd optimizer({zeros({1}).requires_grad_()}, {.lr = 1});
  optim::Scheduler scheduler(optimizer, request.metadata.at("schedule"), length);
  std::vector<double> rates;
  for (const double loss : request.tensors.at("losses").to_vector<double>()) {
    for (Index step = 0; step < length.steps_per_epoch; ++step) {
      rates.push_back(optimizer.lr());
      scheduler.step();
    }
    scheduler.observe(loss);
  }
  return {{{"rates", tensor(rates)}}};
}

// Each preset's words, and under "layers" the name of every word.
TensorFile list_models(const TensorFile& /*request*/) {
  TensorFile reply;
  for (const nn::Preset& preset : nn::presets()) {
    reply.metadata.emplace(preset.name, join_text(nn::layer_words(preset.name), " "));
  }
  for (const HelpEntry& layer : nn::layer_help()) {
    reply.metadata["layers"] += layer.name + " ";
  }
  return reply;
}

// Makes a model, loads the file "load" if there is one, takes a step on each of "batches" and
// "labels", and writes the file "save". Replies with the logits of "inputs" in evaluation mode.
TensorFile run_model(const TensorFile& request) {
  const Tensor& inputs = request.tensors.at("inputs");
  const Tensor& batches = request.tensors.at("batches");
  manual_seed(count_in(request, "seed"));
  nn::Sequential model = nn::make(request.metadata.at("model"), inputs.shape().without(0),
                                  count_in(request, "outputs"));
  model.to(inputs.dtype());
  if (request.metadata.contains("load")) {
    load(request.metadata.at("load"), model);
  }
  const auto optimizer = optim::make(request.metadata.at("optimizer"), model.parameters());
  for (Index step = 0; step < batches.size(0); ++step) {
    optimizer->zero_grad();
    cross_entropy(model(batches[step]), request.tensors.at("labels")[step]).backward();
    optimizer->step();
  }
  save(request.metadata.at("save"), model);
  model.eval();
  const NoGrad no_grad;
  return {{{"logits", model(inputs)}}};
}

struct Command {
  std::string name;
  TensorFile (*run)(const TensorFile& request);
};

}  // namespace
}  // namespace gradus::testing

int main(int argc, char** argv) {
  using namespace gradus;
  using namespace gradus::testing;
  const std::vector<Command> commands{{"ops", run_ops},         {"rule", run_rule},
                                      {"lbfgs", run_lbfgs},     {"schedule", run_schedule},
                                      {"presets", list_models}, {"model", run_model}};
  try {
    throw_unless(argc == 4, "usage: parity COMMAND REQUEST.safetensors REPLY.safetensors");
    const TensorFile reply =
        find_by_name(commands, argv[1], "command").run(read_tensor_file(argv[2]));
    save_tensors(argv[3], reply.tensors, reply.metadata);
  } catch (const std::exception& error) {
    std::cerr << "parity: " << error.what() << '\n';
    return 1;
  }
}
