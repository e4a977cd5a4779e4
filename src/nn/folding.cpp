#include "nn/folding.hpp"

#include <map>
#include <optional>
#include <tuple>

#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/math.hpp"
#include "nn/filter.hpp"
#include "ops/convolution.hpp"
#include "ops/layout.hpp"
#include "ops/matmul.hpp"
#include "ops/normalization.hpp"
#include "ops/pointwise.hpp"

namespace gradus::nn {
namespace {

using Call = CapturedGraph::Call;

struct Product {
  kernels::ConvShape shape;
  Tensor weight;  // [outputs, inputs / groups, height, width]
  Tensor bias = {};
};

// All that a filter is made from.
struct Recipe {
  auto as_tuple() const { return std::tie(op, constants, input_shape, steps, relu, eps); }
  bool operator<(const Recipe& other) const { return as_tuple() < other.as_tuple(); }

  std::string op;
  std::vector<Index> constants, input_shape, steps;
  bool relu;
  double eps = 0;
};

// A 1x1 convolution of a single row of pixels.
kernels::ConvShape on_each_pixel(Index pixels, Index inputs, Index outputs) {
  return {1, inputs, outputs, 1, {{1, 1, 1, 1, 0, 1}, {pixels, pixels, 1, 1, 0, 1}}};
}

class Folding {
 public:
  explicit Folding(CapturedGraph& graph) : graph_(graph), users_(graph.values.size()) {
    for (Call& call : graph.calls) {
      for (const Index input : call.inputs) {
        if (input != CapturedGraph::absent) {
          users_[input].push_back(&call);
        }
      }
    }
    for (const Index output : graph.outputs) {
      users_[output].push_back(nullptr);
    }
  }

  void fold(Call& call) {
    std::optional<Product> product = product_in(call);
    if (!product) {
      return;
    }
    Call* norm = norm_after(call);
    Call* relu = sole_user_of(norm != nullptr ? *norm : call);
    const auto* unary = relu == nullptr ? nullptr : relu->op->as<ops::Unary>();
    product->shape.relu = unary != nullptr && unary->function == Mapping(Arithmetic::relu);

    // A loop over time steps uses the same weights at each, and they are laid out once.
    std::shared_ptr<const Op>& filter = filters_[recipe_of(*product, call, norm)];
    if (filter == nullptr) {
      filter = filter_for(*product, norm, shape_of(call.outputs[0]));
    }
    for (Call* folded : {norm, product->shape.relu ? relu : nullptr}) {
      if (folded != nullptr) {
        *folded = {make_op(ops::Reshape{shape_of(folded->outputs[0])}),
                   {folded->inputs[0]},
                   folded->outputs};
      }
    }
    call = {filter, {call.inputs[0]}, call.outputs};
  }

 private:
  const Shape& shape_of(Index value) const { return graph_.values[value].shape; }

  Tensor constant(const Call& call, std::size_t input) const {
    const bool is_given = input < call.inputs.size() && call.inputs[input] != CapturedGraph::absent;
    return is_given ? graph_.values[call.inputs[input]].constant : Tensor();
  }

  // Whether only its first input varies, and nothing is empty.
  bool has_constant_weights(const Call& call) const {
    for (std::size_t i = 1; i < call.inputs.size(); ++i) {
      if (call.inputs[i] != CapturedGraph::absent && !constant(call, i).defined()) {
        return false;
      }
    }
    return shape_of(call.inputs[0]).product() > 0 && shape_of(call.outputs[0]).product() > 0;
  }

  std::optional<Product> product_in(const Call& call) const {
    if (call.inputs.size() < 2 || call.outputs.size() != 1 || !has_constant_weights(call)) {
      return std::nullopt;
    }
    const Shape& x = shape_of(call.inputs[0]);
    const Tensor weight = constant(call, 1);
    if (const auto* convolution = call.op->as<ops::Conv2d>()) {
      return Product{convolution->shape, weight, constant(call, 2)};
    }
    const bool is_linear = call.op->as<ops::Linear>() != nullptr;
    const bool is_like_linear = call.op->as<ops::Matmul>() != nullptr && x.size() == 2 &&
                                weight.dim() == 2 && weight.dtype() == DType::f32;
    if (is_linear || is_like_linear) {
      const Tensor rows = is_linear ? weight : weight.transpose();
      return Product{on_each_pixel(x[0], x[1], rows.size(0)), rows.unsqueeze(2).unsqueeze(3),
                     constant(call, 2)};
    }
    return std::nullopt;
  }

  // The one call that reads this call's result, perhaps after it was reshaped; or null.
  Call* sole_user_of(const Call& call) const {
    const std::vector<Call*>& users = users_[call.outputs[0]];
    Call* user = users.size() == 1 ? users[0] : nullptr;
    return user != nullptr && user->op->as<ops::Reshape>() != nullptr ? sole_user_of(*user) : user;
  }

  // A batch-norm whose channels are the product's outputs; or null.
  Call* norm_after(const Call& call) const {
    Call* user = sole_user_of(call);
    if (user == nullptr || user->op->as<ops::BatchNorm>() == nullptr ||
        !has_constant_weights(*user)) {
      return nullptr;
    }
    const Shape& made = shape_of(call.outputs[0]);
    const Shape& read = shape_of(user->inputs[0]);
    return made[0] == read[0] && made[1] == read[1] ? user : nullptr;
  }

  Recipe recipe_of(const Product& product, const Call& call, const Call* norm) const {
    const auto& [rows, columns] = product.shape.window;
    const Shape& input = shape_of(call.inputs[0]);
    Recipe recipe{call.op->name,
                  {call.inputs.begin() + 1, call.inputs.end()},
                  {input.begin(), input.end()},
                  {rows.stride, rows.padding, rows.dilation, columns.stride, columns.padding,
                   columns.dilation},
                  product.shape.relu};
    if (norm != nullptr) {
      recipe.constants.insert(recipe.constants.end(), norm->inputs.begin() + 1, norm->inputs.end());
      recipe.eps = norm->op->as<ops::BatchNorm>()->eps;
    }
    return recipe;
  }

  // norm(W x + b) = (scale W) x + scale (b - mean) + shift. It is worked out in f64.
  std::shared_ptr<const Op> filter_for(const Product& product, const Call* norm,
                                       const Shape& result) const {
    Tensor weight = product.weight;
    Tensor bias = product.bias.defined() ? product.bias : zeros({weight.size(0)});
    if (norm != nullptr) {
      const double eps = norm->op->as<ops::BatchNorm>()->eps;
      const Tensor scale = constant(*norm, 1) / sqrt(constant(*norm, 4).to(DType::f64) + eps);
      weight = weight * scale.reshape({-1, 1, 1, 1});
      bias = scale * (bias.to(DType::f64) - constant(*norm, 3)) + constant(*norm, 2);
    }
    return make_op(Filter(product.shape, weight, bias, result));
  }

  CapturedGraph& graph_;
  std::vector<std::vector<Call*>> users_;  // of each value; null stands for the graph's caller
  std::map<Recipe, std::shared_ptr<const Op>> filters_;
};

}  // namespace

void fold_into_filters(CapturedGraph& graph) {
  Folding folding(graph);
  for (Call& call : graph.calls) {
    folding.fold(call);
  }
}

}  // namespace gradus::nn
