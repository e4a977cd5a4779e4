#include "gradus/nn/inference.hpp"

#include <algorithm>

#include "array/element_count.hpp"
#include "gradus/nn/summary.hpp"
#include "nn/folding.hpp"
#include "nn/layer_error.hpp"
#include "nn/plan.hpp"

namespace gradus::nn {
namespace {

// Stands for a batch of one such sample, and takes no room.
Tensor batch_like(const Shape& sample, DType dtype) {
  constexpr double most_values = 0x1p31;
  const double values = element_count(sample);
  throw_unless(values >= 1 && values <= most_values,
               "inference: a sample must have from 1 to 2^31 values, but its shape is ", sample);
  return Array::empty({}, dtype).broadcast_to(sample.with_inserted(0, 1));
}

// "layer 2.bn1, BatchNorm(16)"
std::string source_of(const Error& error, const Module& model) {
  std::string source = "the model, " + model.describe();
  if (const auto* from_layer = dynamic_cast<const LayerError*>(&error)) {
    model.for_each_module([&](const std::string& prefix, const Module& module) {
      if (!prefix.empty() && from_layer->is_from(module)) {
        source =
            concat_text("layer ", prefix.substr(0, prefix.size() - 1), ", ", module.describe());
      }
    });
  }
  return source;
}

std::shared_ptr<const Plan> prepare(const Module& model, const std::vector<Tensor>& batches) {
  CapturedGraph graph;
  try {
    auto& handle = const_cast<Module&>(model);  // its constness does not reach its state
    graph = capture([&](const auto& inputs) { return handle.forward_all(inputs); }, batches);
  } catch (const Error& error) {
    throw_error("inference: cannot prepare ", source_of(error, model), ": ", error.what());
  }
  const NoGrad no_grad;
  fold_into_filters(graph);
  Plan plan = plan_of(graph);
  for (std::vector<Plan::Port>* ports : {&plan.inputs, &plan.outputs}) {
    for (Plan::Port& port : *ports) {
      port.shape = !port.shape.empty() && port.shape[0] == 1 ? port.shape.without(0) : port.shape;
    }
  }
  return std::make_shared<const Plan>(std::move(plan));
}

std::vector<Tensor> batches_like(std::span<const Tensor> samples, const Module& model) {
  std::vector<Tensor> batches;
  for (const Tensor& sample : samples) {
    const bool follows_model = is_floating(sample.dtype()) && !model.parameters().empty();
    batches.push_back(
        batch_like(sample.shape(), follows_model ? parameter_dtype(model) : sample.dtype()));
  }
  return batches;
}

const Shape& shape_at(const std::vector<Plan::Port>& ports, std::size_t position,
                      const char* kind) {
  throw_unless(position < ports.size(), "inference: there is no ", kind, " ", position,
               "; the model has ", ports.size());
  return ports[position].shape;
}

}  // namespace

Inference::Inference(const Module& model, const Shape& sample_shape)
    : Inference(prepare(model, {batch_like(sample_shape, parameter_dtype(model))})) {}

Inference::Inference(const Module& model, std::span<const Tensor> samples)
    : Inference(prepare(model, batches_like(samples, model))) {}

// The workspace is filled with zeros, so its pages are there before the first call.
Inference::Inference(std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)), workspace_(pieces_in(plan_->workspace_bytes(), sizeof(CacheLine))) {}

// It leaves the other's workspace alone, since a thread may be running in it.
Inference::Inference(const Inference& other) : Inference(other.plan_) {}

Inference& Inference::operator=(const Inference& other) {
  if (this != &other) {
    workspace_ = std::vector<CacheLine>(other.workspace_.size());
    plan_ = other.plan_;
  }
  return *this;
}

void Inference::run(std::span<const float> input, std::span<float> output) {
  run_all({&input, 1}, {&output, 1});
}

void Inference::run_all(std::span<const std::span<const float>> inputs,
                        std::span<const std::span<float>> outputs) {
  const Plan& plan = *plan_;
  throw_unless(inputs.size() == plan.inputs.size() && outputs.size() == plan.outputs.size(),
               "inference: the model has ", plan.inputs.size(), " inputs and ", plan.outputs.size(),
               " outputs, but there are spans for ", inputs.size(), " and ", outputs.size());
  auto* workspace = reinterpret_cast<std::byte*>(workspace_.data());
  const auto floats_of = [&](const Plan::Port& port) {
    return reinterpret_cast<float*>(port.place.in(workspace));
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Plan::Port& port = plan.inputs[i];
    throw_unless(std::ssize(inputs[i]) == port.size, "inference: input ", i, " must be one sample ",
                 "of the shape ", port.shape, ", but it has ", inputs[i].size(), " values");
    std::copy(inputs[i].begin(), inputs[i].end(), floats_of(port));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Plan::Port& port = plan.outputs[i];
    throw_unless(std::ssize(outputs[i]) == port.size, "inference: output ", i, " has the shape ",
                 port.shape, ", but there is room for ", outputs[i].size(), " values");
  }
  plan.run(workspace);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::copy_n(floats_of(plan.outputs[i]), outputs[i].size(), outputs[i].begin());
  }
}

const Shape& Inference::input_shape(std::size_t position) const {
  return shape_at(plan_->inputs, position, "input");
}

const Shape& Inference::output_shape(std::size_t position) const {
  return shape_at(plan_->outputs, position, "output");
}

std::size_t Inference::output_count() const {
  return plan_->outputs.size();
}

}  // namespace gradus::nn
