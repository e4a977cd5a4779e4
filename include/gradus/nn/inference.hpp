#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "gradus/nn/module.hpp"

namespace gradus::nn {

struct Plan;

/// A snapshot of a model, for threads that must never wait:
///
///     nn::Inference ready(model, {16});  // beforehand, on any thread
///     ready.run(input, output);          // no allocation, lock or system call
///
/// An object serves one thread at a time. For another thread, copy it beforehand: copies share the
/// weights, and each has a small workspace of its own.
class Inference {
 public:
  /// Captures the forward pass of any module that is made of the library's ops, and copies its
  /// weights. The model may be in either mode. `sample_shape` has no batch axis.
  Inference(const Module& model, const Shape& sample_shape);

  /// For a model with `forward_all`, or whose input is not floating. Each tensor has the shape and
  /// the type of one sample of an input; its values do not matter.
  Inference(const Module& model, std::span<const Tensor> samples);
  Inference(const Module& model, std::initializer_list<Tensor> samples)
      : Inference(model, std::span(samples)) {}

  Inference(const Inference& other);
  Inference& operator=(const Inference& other);

  /// What the model gave in evaluation mode, for one sample. Both spans are row-major, and they may
  /// overlap. Only a span of the wrong size throws, or an index that is not valid.
  void run(std::span<const float> input, std::span<float> output);

  /// The same for several inputs or outputs: `run({x, state}, {y, state})`.
  void run(std::initializer_list<std::span<const float>> inputs,
           std::initializer_list<std::span<float>> outputs) {
    run_all(inputs, outputs);
  }
  void run_all(std::span<const std::span<const float>> inputs,
               std::span<const std::span<float>> outputs);

  /// Those of one sample.
  const Shape& input_shape(std::size_t position = 0) const;
  const Shape& output_shape(std::size_t position = 0) const;
  std::size_t output_count() const;

  /// What each copy adds.
  std::size_t workspace_bytes() const { return workspace_.size() * sizeof(CacheLine); }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  explicit Inference(std::shared_ptr<const Plan> plan);

  std::shared_ptr<const Plan> plan_;
  std::vector<CacheLine> workspace_;
};

}  // namespace gradus::nn
