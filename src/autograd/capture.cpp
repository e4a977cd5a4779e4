// A function is captured by running it on sealed arrays. Their ops work out shapes and no values,
// and whatever tries to read a value fails, so nothing that varies can pass for a constant.
#include "gradus/autograd/capture.hpp"

#include <algorithm>
#include <map>

#include "array/launch.hpp"
#include "autograd/observer.hpp"
#include "gradus/runtime/random.hpp"

namespace gradus {
namespace {

// Equal for arrays that show the same elements, unedited, in the same places.
std::vector<Index> identity_of(const Array& array) {
  std::vector<Index> numbers{reinterpret_cast<std::intptr_t>(array.storage().get()),
                             array.storage()->version, array.byte_offset()};
  numbers.insert(numbers.end(), array.shape().begin(), array.shape().end());
  numbers.insert(numbers.end(), array.strides().begin(), array.strides().end());
  return numbers;
}

// One run of the function.
class Recording final : public OpObserver {
 public:
  // What the function kept holds no values, so it is left with zeros.
  ~Recording() override {
    for (const std::weak_ptr<Storage>& sealed : sealed_) {
      if (const std::shared_ptr<Storage> storage = sealed.lock()) {
        storage->is_sealed = false;
        std::fill_n(storage->data, storage->owned_bytes, std::byte{0});
      }
    }
  }

  CapturedGraph of(const TensorFunction& function, const std::vector<Tensor>& samples) {
    std::vector<Tensor> inputs;
    for (const Tensor& sample : samples) {
      inputs.emplace_back(Array::empty(sample.shape(), sample.dtype()));
      graph_.inputs.push_back(add_varying(inputs.back().array()));
    }
    for (const Tensor& output : function(inputs)) {
      throw_unless(output.defined(), "capture: output ", graph_.outputs.size(), " is undefined");
      graph_.outputs.push_back(position_of(output, "the output"));
    }
    return std::move(graph_);
  }

  bool has_left_values_behind() const {
    return !std::ranges::all_of(sealed_, &std::weak_ptr<Storage>::expired);
  }

 private:
  bool captures() const override { return true; }

  Op::Outputs run(Op& op, std::span<const Tensor> inputs) override {
    CapturedGraph::Call call{std::ranges::any_of(inputs, is_captured) ? op.copy_if_primitive()
                                                                      : nullptr};
    if (call.op == nullptr) {
      return op.forward(inputs);
    }
    for (const Tensor& input : inputs) {
      call.inputs.push_back(input.defined() ? position_of(input, op.name) : CapturedGraph::absent);
    }
    Op::Outputs outputs = shapes_from(op, inputs);
    for (Array& output : as_list(outputs)) {
      if (!output.is_sealed()) {  // then it may be a constant's memory, which must stay open
        output = Array::empty_like(output);
      }
      call.outputs.push_back(add_varying(output));
    }
    graph_.calls.push_back(std::move(call));
    return outputs;
  }

  static Op::Outputs shapes_from(Op& op, std::span<const Tensor> inputs) try {
    const LaunchWatcher puts_off_the_work;
    return op.forward(inputs);
  } catch (const Error& error) {
    const bool is_named = std::string_view(error.what()).starts_with(op.name);
    throw_error(is_named ? "" : concat_text(op.name, ": "), error.what());
  }

  Index add_varying(const Array& array) {
    array.storage()->is_sealed = true;
    sealed_.emplace_back(array.storage());
    return add(array, {array.shape(), array.dtype()});
  }

  Index add(const Array& array, CapturedGraph::Value value) {
    const Index position = std::ssize(graph_.values);
    graph_.values.push_back(std::move(value));
    known_[identity_of(array)] = {position, array.storage()};
    return position;
  }

  Index position_of(const Tensor& tensor, std::string_view user) {
    const Array& array = tensor.array();
    if (const auto known = known_.find(identity_of(array)); known != known_.end()) {
      return known->second.position;
    }
    throw_unless(!array.is_sealed(), "capture: ", user, " uses a tensor that depends on an input, ",
                 "but that no op of this call made. It was kept from the call before, or made ",
                 "through array(); pass a state in and out, as an input and an output");
    return add(array, {array.shape(), array.dtype(), array.clone()});
  }

  struct Known {
    Index position;
    std::weak_ptr<Storage> storage;  // so that no other storage can take its address
  };

  CapturedGraph graph_;
  std::map<std::vector<Index>, Known> known_;
  std::vector<std::weak_ptr<Storage>> sealed_;
};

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
  std::erase_if(graph.calls, [](const CapturedGraph::Call& call) { return call.op == nullptr; });
}

}  // namespace

CapturedGraph capture(const TensorFunction& function, const std::vector<Tensor>& samples) {
  const NoGrad no_grad;
  const RandomState random_before = random_state();
  Recording recording;
  CapturedGraph graph = recording.of(function, samples);
  if (recording.has_left_values_behind()) {
    Recording().of(function, samples);  // which fails if it reads them
  }
  const bool has_drawn =
      std::exchange(random_state(), random_before).streams_drawn != random_before.streams_drawn;
  throw_unless(!has_drawn, "capture: the forward pass draws random numbers, which would be the ",
               "same on every call; draw them only in training, or pass them as an input");
  drop_unused_calls(graph);
  return graph;
}

std::string to_text(const CapturedGraph& graph) {
  const auto names = [&](const std::vector<Index>& values) {
    std::vector<std::string> parts;
    for (const Index value : values) {
      if (value != CapturedGraph::absent) {
        const CapturedGraph::Value& known = graph.values[value];
        parts.push_back(known.constant.defined() ? concat_text("constant ", known.shape)
                                                 : concat_text("%", value));
      }
    }
    return join_text(parts, ", ");
  };
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const std::vector<Index>& made, const std::string& source) {
    const CapturedGraph::Value& first = graph.values[made[0]];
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
