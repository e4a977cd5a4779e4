#include "gradus/autograd/capture.hpp"

#include <algorithm>
#include <cstring>

#include "autograd/recording.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus {
namespace {

using Call = CapturedGraph::Call;
using Value = CapturedGraph::Value;

bool have_same_bits(const Array& a, const Array& b) {
  return a.defined() && b.defined() ? std::memcmp(a.data(), b.laid_out_like(a).data(),
                                                  a.numel() * byte_size(a.dtype())) == 0
                                    : a.defined() == b.defined();
}

// As far as can be told: the settings inside the ops are not compared.
bool are_alike(const CapturedGraph& first, const CapturedGraph& second) {
  const auto same_value = [](const Value& a, const Value& b) {
    return a.shape == b.shape && a.dtype == b.dtype && have_same_bits(a.constant, b.constant);
  };
  const auto same_call = [](const Call& a, const Call& b) {
    return std::strcmp(a.op->name, b.op->name) == 0 && a.inputs == b.inputs;
  };
  return first.outputs == second.outputs &&
         std::ranges::equal(first.calls, second.calls, same_call) &&
         std::ranges::equal(first.values, second.values, same_value);
}

void drop_unused_calls(CapturedGraph& graph) {
  std::vector<bool> is_used(graph.values.size());
  const auto use = [&](const std::vector<Index>& values) {
    for (const Index value : values) {
      if (value != CapturedGraph::absent) {
        is_used[value] = true;
      }
    }
  };
  use(graph.outputs);
  for (auto call = graph.calls.rbegin(); call != graph.calls.rend(); ++call) {
    if (std::ranges::any_of(call->outputs, [&](Index value) -> bool { return is_used[value]; })) {
      use(call->inputs);
    } else {
      call->op = nullptr;
    }
  }
  std::erase_if(graph.calls, [](const Call& call) { return call.op == nullptr; });
}

}  // namespace

// A graph is a function of its inputs alone. A second run shows whether `function` is one too.
CapturedGraph capture(const TensorFunction& function, const std::vector<Tensor>& samples) {
  const NoGrad no_grad;
  const RandomState random_before = random_state();
  Recording first;
  CapturedGraph graph = first.of(function, samples);
  refuse_draws_since(random_before);
  const bool repeats = are_alike(graph, Recording().of(function, samples));
  if (first.has_left_a_value_behind()) {
    refuse_state("the forward pass keeps a tensor for later calls");
  }
  if (!repeats) {
    refuse_state("the forward pass computes something else on its second call");
  }
  drop_unused_calls(graph);
  return graph;
}

std::string to_text(const CapturedGraph& graph) {
  const auto names = [&](const std::vector<Index>& values) {
    std::vector<std::string> parts;
    for (const Index value : values) {
      if (value != CapturedGraph::absent) {
        const Value& known = graph.values[value];
        parts.push_back(known.constant.defined() ? concat_text("constant ", known.shape)
                                                 : concat_text("%", value));
      }
    }
    return join_text(parts, ", ");
  };
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const std::vector<Index>& made, const std::string& source) {
    const Value& first = graph.values[made[0]];
    rows.push_back(
        {concat_text(names(made), " = ", source), concat_text(first.dtype, " ", first.shape)});
  };
  for (const Index input : graph.inputs) {
    add_row({input}, "input");
  }
  for (const auto& [op, inputs, outputs] : graph.calls) {
    add_row(outputs, concat_text(op->name, "(", names(inputs), ")"));
  }
  return concat_text(table_text(rows), "return ", names(graph.outputs), "\n");
}

}  // namespace gradus
