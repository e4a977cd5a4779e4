// A function is captured by running it on sealed arrays. Their ops work out shapes and no values,
// and whatever tries to read a value fails, so nothing that varies can pass for a constant.
#include "gradus/autograd/capture.hpp"

#include <algorithm>
#include <map>

#include "array/launch.hpp"
#include "autograd/observer.hpp"
#include "autograd/storage_ops.hpp"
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
  // What the function made and kept holds no values, so it is left with zeros.
  ~Recording() override {
    for (const auto& [address, sealed] : sealed_) {
      if (const std::shared_ptr<Storage> storage = sealed.storage.lock()) {
        storage->is_sealed = false;
        std::fill_n(storage->data, sealed.was_constant ? 0 : storage->owned_bytes, std::byte{0});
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
      graph_.outputs.push_back(position_of(output.array(), "the output"));
    }
    return std::move(graph_);
  }

  bool has_left_values_behind() const {
    return std::ranges::any_of(sealed_,
                               [](const auto& entry) { return !entry.second.storage.expired(); });
  }

 private:
  struct Known {
    Index position;
    std::weak_ptr<Storage> storage;  // so that no other storage can take its address
  };

  struct Sealed {
    std::weak_ptr<Storage> storage;
    Index whole;  // the value that fills it now
    Dims order;   // in which that lies
    bool was_constant = false;
  };

  bool captures() const override { return true; }

  Op::Outputs run(Op& op, std::span<const Tensor> inputs) override {
    CapturedGraph::Call call{std::ranges::any_of(inputs, is_captured) ? op.copy_if_primitive()
                                                                      : nullptr};
    if (call.op == nullptr) {
      return op.forward(inputs);
    }
    for (const Tensor& input : inputs) {
      call.inputs.push_back(input.defined() ? position_of(input.array(), op.name)
                                            : CapturedGraph::absent);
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

  void edit(const Array& target, const Array& values) override {
    const std::shared_ptr<Storage>& storage = target.storage();
    throw_unless(storage->owned_bytes > 0, "capture: the forward pass writes to borrowed memory");
    const Index new_values = position_of(values, "an edit");
    const Index elements = static_cast<Index>(storage->owned_bytes) / byte_size(target.dtype());
    const bool covers_all = target.numel() == elements;
    if (!target.is_sealed()) {
      const Array flat = target.view({elements}, {1}, -Region(target, {}).offset);
      sealed_[storage.get()] = {
          storage, covers_all ? new_values : position_of(flat, "an edit"), {0}, true};
      storage->is_sealed = true;
    }
    Sealed& sealed = sealed_at(target, "an edit");
    target.mark_changed();
    if (covers_all) {
      sealed.whole = remember(target, new_values);
      sealed.order = target.memory_order();
    } else {
      sealed.whole =
          add_call(make_op(WriteRegion{{target, sealed.order}}), {sealed.whole, new_values},
                   graph_.values[sealed.whole].shape, target.dtype());
    }
  }

  Index add_value(CapturedGraph::Value value) {
    graph_.values.push_back(std::move(value));
    return std::ssize(graph_.values) - 1;
  }

  Index add_call(std::shared_ptr<const Op> op, std::vector<Index> inputs, Shape shape,
                 DType dtype) {
    const Index output = add_value({shape, dtype});
    graph_.calls.push_back({std::move(op), std::move(inputs), {output}});
    return output;
  }

  Index remember(const Array& array, Index position) {
    known_[identity_of(array)] = {position, array.storage()};
    return position;
  }

  // The first array that is seen of a storage is an op's new result, and so the whole of it.
  Index add_varying(const Array& array) {
    const Index position = remember(array, add_value({array.shape(), array.dtype()}));
    array.storage()->is_sealed = true;
    sealed_.try_emplace(array.storage().get(),
                        Sealed{array.storage(), position, array.memory_order()});
    return position;
  }

  Index position_of(const Array& array, std::string_view user) {
    if (const auto known = known_.find(identity_of(array)); known != known_.end()) {
      return known->second.position;
    }
    if (!array.is_sealed()) {
      return remember(array, add_value({array.shape(), array.dtype(), array.clone()}));
    }
    const Sealed& sealed = sealed_at(array, user);
    return remember(array, add_call(make_op(ReadRegion{{array, sealed.order}}), {sealed.whole},
                                    array.shape(), array.dtype()));
  }

  Sealed& sealed_at(const Array& array, std::string_view user) {
    const auto found = sealed_.find(array.storage().get());
    throw_unless(found != sealed_.end(), "capture: ", user,
                 " uses a tensor that was kept from the ",
                 "call before; pass a state in and out, as an input and an output");
    return found->second;
  }

  CapturedGraph graph_;
  std::map<std::vector<Index>, Known> known_;
  std::map<const Storage*, Sealed> sealed_;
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
