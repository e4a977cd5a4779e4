#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/ops/indexing.hpp"
#include "gradus/ops/join.hpp"
#include "ops/family.hpp"

namespace gradus::testing {
namespace {

// A reduction over all axes, the first, the last, and two that are apart.
void add_reduction(Family& add, const std::string& name, const std::string& torch,
                   const std::function<Tensor(const Tensor&, const Axes&, bool)>& op,
                   const Input& input = "a b c") {
  const auto variant = [&](const char* suffix, const char* arguments, const Axes& axes,
                           bool keepdim) {
    add(name + suffix, "x[0]." + torch + "(" + arguments + ")", {input},
        [=](Inputs x) { return op(x[0], axes, keepdim); });
  };
  variant("", "(0, 1, 2)", {}, false);
  variant("/first_axis", "0", 0, false);
  variant("/last_axis", "-1", -1, false);
  variant("/two_axes", "(0, 2), keepdim=True", {0, 2}, true);
}

void add_reductions(Family& add) {
  add_reduction(add, "sum", "sum", &Tensor::sum);
  add_reduction(add, "mean", "mean", &Tensor::mean);
  add_reduction(add, "logsumexp", "logsumexp", &Tensor::logsumexp);
  add_reduction(add, "max", "amax", &Tensor::max);
  add_reduction(add, "min", "amin", &Tensor::min);
  add_reduction(add, "any", "any", &Tensor::any, mask("a b c"));
  add_reduction(add, "all", "all", &Tensor::all, mask("a b c"));
  add_reduction(add, "var", "var", [](const Tensor& x, const Axes& axes, bool keepdim) {
    return x.var(axes, keepdim);
  });
  add_reduction(add, "std", "std", [](const Tensor& x, const Axes& axes, bool keepdim) {
    return x.std(axes, keepdim);
  });
  add("var/population", "x[0].var(1, correction=0)", {"a b c"},
      [](Inputs x) { return x[0].var(1, false, 0); });
  add("std/population", "x[0].std(1, correction=0)", {"a b c"},
      [](Inputs x) { return x[0].std(1, false, 0); });
  add("sum/transposed", "x[0].T.sum(1)", {"ab c"},
      [](Inputs x) { return x[0].transpose().sum(1); });
  add("sum/integers", "x[0].sum(1)", {below('c', "a b c")}, [](Inputs x) { return x[0].sum(1); });
  add("sum/mask", "x[0].sum()", {mask("a b c")}, [](Inputs x) { return x[0].sum(); });
  add("argmax", "x[0].argmax()", {"a b c"}, [](Inputs x) { return x[0].argmax(); });
  add("argmax/last_axis", "x[0].argmax(-1)", {"a b c"}, [](Inputs x) { return x[0].argmax(-1); });
  add("argmax/ties", "x[0].argmax(1)", {below('a', "a b c")},
      [](Inputs x) { return x[0].argmax(1); });
  add("argmin", "x[0].argmin()", {"a b c"}, [](Inputs x) { return x[0].argmin(); });
  add("argmin/first_axis", "x[0].argmin(0, keepdim=True)", {"a b c"},
      [](Inputs x) { return x[0].argmin(0, true); });
}

void add_views_and_copies(Family& add) {
  add("reshape", "x[0].reshape(-1, 2)", {"a b 2c"}, [](Inputs x) { return x[0].reshape({-1, 2}); });
  add("reshape/transposed", "x[0].T.reshape(-1)", {"ab c"},
      [](Inputs x) { return x[0].transpose().reshape({-1}); });
  add("flatten", "x[0].flatten()", {"a b c"}, [](Inputs x) { return x[0].flatten(); });
  add("flatten/some_axes", "x[0].flatten(0, 1)", {"a b c"},
      [](Inputs x) { return x[0].flatten(0, 1); });
  add("squeeze", "x[0].squeeze(1)", {"ab 1 c"}, [](Inputs x) { return x[0].squeeze(1); });
  add("unsqueeze", "x[0].unsqueeze(-2)", {"ab c"}, [](Inputs x) { return x[0].unsqueeze(-2); });
  add("permute", "x[0].permute(2, 0, 1)", {"a b c"}, [](Inputs x) {
    return x[0].permute({2, 0, 1});
  });
  add("transpose", "x[0].transpose(0, 2)", {"a b c"},
      [](Inputs x) { return x[0].transpose(0, 2); });
  add("expand", "x[0].expand(2, -1, 3, -1)", {"ab 1 c"}, [](Inputs x) {
    return x[0].expand({2, -1, 3, -1});
  });
  add("slice", "x[0][:, 1:]", {"a b c"}, [](Inputs x) { return x[0].slice(1, 1); });
  add("slice/step", "x[0][:, :, 1:-1:2]", {"a b 2c"},
      [](Inputs x) { return x[0].slice(2, 1, -1, 2); });
  add("select", "x[0][:, -1]", {"a b c"}, [](Inputs x) { return x[0].select(1, -1); });
  add("subscript", "x[0][1]", {"a b c"}, [](Inputs x) { return x[0][1]; });
  add("contiguous", "x[0].T.contiguous()", {"ab c"},
      [](Inputs x) { return x[0].transpose().contiguous(); });
  add("clone", "x[0].clone()", {"a b c"}, [](Inputs x) { return x[0].clone(); });
  add("to/f64", "x[0].double()", {"a b c"}, [](Inputs x) { return x[0].to(DType::f64); });
  add("to/i64", "x[0].long()", {"a b c"}, [](Inputs x) { return x[0].to(DType::i64); });
  add("to/f32", "x[0].float()", {below('c', "a b c")},
      [](Inputs x) { return x[0].to(DType::f32); });
  add("to/bool", "x[0].bool()", {below('a', "a b c")},
      [](Inputs x) { return x[0].to(DType::boolean); });
  add("ones_like", "torch.ones_like(x[0])", {"a b c"}, [](Inputs x) { return ones_like(x[0]); });
}

void add_lookups(Family& add) {
  add("index_select", "x[0].index_select(0, x[1])", {"c ab", below('c', "c")},
      [](Inputs x) { return index_select(x[0], 0, x[1]); });
  add("index_select/last_axis", "x[0].index_select(2, x[1])", {"a b c", below('c', "c")},
      [](Inputs x) { return index_select(x[0], -1, x[1]); });
  add("gather", "x[0].gather(2, x[1])", {"a b c", below('c', "a b c")},
      [](Inputs x) { return gather(x[0], 2, x[1]); });
  add("gather/part", "x[0].gather(1, x[1])", {"a b 2c", below('b', "a 2 c")},
      [](Inputs x) { return gather(x[0], 1, x[1]); });
  add("embedding", "F.embedding(x[0], x[1])", {below('c', "a b"), "c c"},
      [](Inputs x) { return embedding(x[0], x[1]); });
  add("one_hot", "F.one_hot(x[0], x[1].numel()).float()", {below('c', "a b"), mask("c")},
      [](Inputs x) { return one_hot(x[0], x[1].numel()); });
  add("flip", "x[0].flip(1)", {"a b c"}, [](Inputs x) { return flip(x[0], 1); });
  add("flip/last_axis", "x[0].flip(-1)", {"a b c"}, [](Inputs x) { return flip(x[0], -1); });
}

void add_joins(Family& add) {
  add("cat", "torch.cat(x)", {"ab c", "a c", "1 c"}, [](Inputs x) { return cat(x); });
  add("cat/last_axis", "torch.cat(x, -1)", {"a b c", "a b 2"}, [](Inputs x) { return cat(x, -1); });
  add("stack", "torch.stack(x)", {"ab c", "ab c"}, [](Inputs x) { return stack(x); });
  add("stack/last_axis", "torch.stack(x, -1)", {"ab c", "ab c"},
      [](Inputs x) { return stack(x, -1); });
  add("split", "x[0].split(3, 1)[-1]", {"bc 2a"},
      [](Inputs x) { return split(x[0], 3, 1).back(); });
  add("unbind", "x[0].unbind(1)[0] * x[0].unbind(1)[-1]", {"a b c"}, [](Inputs x) {
    const std::vector<Tensor> parts = unbind(x[0], 1);
    return parts.front() * parts.back();
  });
  add("pad", "F.pad(x[0], (1, 2))", {"a b c"}, [](Inputs x) { return pad(x[0], {1, 2}); });
  add("pad/cut_and_fill", "F.pad(x[0], (-1, 2, 1, 0), value=0.5)", {"a b c"}, [](Inputs x) {
    return pad(x[0], {-1, 2, 1, 0}, 0.5);
  });
}

}  // namespace

void add_tensor_cases(std::vector<OpCase>& table) {
  Family add(table, {{'a', 2, 3, 8, 64}, {'b', 2, 3, 8, 64}, {'c', 4, 6, 64, 512}});
  add_reductions(add);
  add_views_and_copies(add);
  add_lookups(add);
  add_joins(add);
}

}  // namespace gradus::testing
