#pragma once

#include "gradus/nn/inference.hpp"
#include "ops/cases.hpp"

namespace gradus::testing {

/// What the refusal of a case mentions; empty for one that can be captured.
inline std::string why_not_captured(const OpCase& op) {
  if (op.is_random || op.name == "dropout/all") {
    return "random numbers";
  }
  const bool trains = op.name.starts_with("batch_norm") && op.name != "batch_norm/evaluation";
  return trains ? "running statistics" : "";
}

/// A case in `nn::Inference`, as a model of its first `varying` inputs. The others are its weights.
class RealTimeOp {
 public:
  RealTimeOp(const OpCase& op, const std::vector<Tensor>& inputs, std::size_t varying)
      : ready_(Model(op, inputs), std::span(inputs).first(varying)),
        result_(Array::empty(ready_.output_shape(), DType::f32)) {
    for (const Tensor& input : std::span(inputs).first(varying)) {
      values_.push_back(input.to_vector<float>());
    }
    spans_.assign(values_.begin(), values_.end());
  }

  void run() {
    const std::span<float> output(result_.data<float>(), result_.numel());
    ready_.run_all(spans_, {&output, 1});
  }

  Tensor result() const { return result_; }

 private:
  struct Model : nn::Module {
    Model(const OpCase& op, std::vector<Tensor> inputs) : op(op), inputs(std::move(inputs)) {}

    std::vector<Tensor> forward_all(const std::vector<Tensor>& batches) override {
      std::vector<Tensor> operands = inputs;
      std::ranges::transform(batches, operands.begin(), [](const Tensor& x) { return x[0]; });
      return {op.function(operands).unsqueeze(0)};
    }

    const OpCase& op;
    std::vector<Tensor> inputs;
  };

  nn::Inference ready_;
  Array result_;
  std::vector<std::vector<float>> values_;
  std::vector<std::span<const float>> spans_;
};

}  // namespace gradus::testing
