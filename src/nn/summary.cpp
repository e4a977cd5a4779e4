#include "gradus/nn/summary.hpp"

#include "gradus/ops/create.hpp"

namespace gradus::nn {
namespace {

// Notes the shape of each child's output while it exists.
class ShapeRecorder {
 public:
  explicit ShapeRecorder(const Module& model)
      : children_(model.children()), shapes_(children_.size()) {
    for (std::size_t i = 0; i < children_.size(); ++i) {
      Module& child = *children_[i].module;
      earlier_hooks_.push_back(child.hook());
      child.set_hook([this, i](const Tensor& y) {
        shapes_[i] = to_text(y.dim() == 0 ? y.shape() : y.shape().without(0));
      });
    }
  }
  ~ShapeRecorder() {
    for (std::size_t i = children_.size(); i-- > 0;) {
      children_[i].module->set_hook(earlier_hooks_[i]);
    }
  }
  ShapeRecorder(const ShapeRecorder&) = delete;
  ShapeRecorder& operator=(const ShapeRecorder&) = delete;

  const std::string& shape(std::size_t child) const { return shapes_[child]; }

 private:
  std::vector<Module::Child> children_;
  std::vector<std::string> shapes_;
  std::vector<Module::Hook> earlier_hooks_;
};

}  // namespace

Index parameter_count(const Module& model) {
  Index count = 0;
  for (const Tensor& parameter : model.parameters()) {
    count += parameter.numel();
  }
  return count;
}

DType parameter_dtype(const Module& model) {
  const std::vector<Tensor> parameters = model.parameters();
  return parameters.empty() ? DType::f32 : parameters.front().dtype();
}

std::string summary(Module& model, const Shape& sample_shape, std::optional<DType> sample_dtype) {
  const NoGrad no_grad;
  const EvalMode eval(model);
  const ShapeRecorder recorder(model);
  model.forward(
      zeros(sample_shape.with_inserted(0, 1), sample_dtype.value_or(parameter_dtype(model))));

  std::vector<std::vector<std::string>> rows{{"Name", "Layer", "Output", "Parameters"}};
  for (std::size_t i = 0; i < model.children().size(); ++i) {
    const auto& [name, child] = model.children()[i];
    rows.push_back({name, child->describe(), recorder.shape(i), to_text(parameter_count(*child))});
  }
  Index trainable = 0;
  for (const Tensor& parameter : model.parameters()) {
    trainable += parameter.requires_grad() ? parameter.numel() : 0;
  }
  return concat_text(table_text(rows), parameter_count(model), " parameters, ", trainable,
                     " of them trainable\n");
}

}  // namespace gradus::nn
