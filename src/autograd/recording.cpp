#include "autograd/recording.hpp"

#include <algorithm>

#include "array/launch.hpp"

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

Op::Outputs shapes_from(Op& op, std::span<const Tensor> inputs) try {
  const LaunchWatcher puts_off_the_work;
  return op.forward(inputs);
} catch (const Error& error) {
  const bool is_named = std::string_view(error.what()).starts_with(op.name);
  throw_error(is_named ? "" : concat_text(op.name, ": "), error.what());
}

// A graph has no edits in place. An edit gives the storage a new value, and each view that is used
// afterwards is taken from that:
//
//     y[0].copy_(h);      %3 = write(%1, %2)
//     return y[1] * 2;    %4 = view(%3)
//
// So a view is known by where it lies in the whole, once that is laid out in `order`.
struct Region {
  Array in(const Array& whole) const { return whole.in_order(order).view(shape, strides, offset); }

  Dims order;
  Shape shape;
  Strides strides;
  Index offset;
};

Index offset_of(const Array& view) {
  return view.byte_offset() / byte_size(view.dtype());
}

Region region_of(const Array& view, const Dims& order) {
  return {order, view.shape(), view.strides(), offset_of(view)};
}

struct ReadRegion {
  static constexpr const char* name = "view";

  Array forward(const Array& whole) const { return region.in(whole); }

  Region region;
};

struct WriteRegion {
  static constexpr const char* name = "write";

  Array forward(const Array& whole, const Array& values) const {
    Array edited = Array::empty(whole.shape(), whole.dtype(), region.order);
    edited.copy_from(whole);
    region.in(edited).copy_from(values);
    return edited;
  }

  Region region;
};

}  // namespace

// What the function edited still has its old values. What it made has none, and so stays sealed.
Recording::~Recording() {
  for (const auto& [address, contents] : sealed_) {
    if (const std::shared_ptr<Storage> storage = contents.storage.lock()) {
      storage->is_sealed = !contents.was_constant;
    }
  }
}

CapturedGraph Recording::of(const TensorFunction& function, const std::vector<Tensor>& samples) {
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

bool Recording::has_left_a_value_behind() const {
  return std::ranges::any_of(sealed_, [](const auto& entry) {
    const std::shared_ptr<Storage> storage = entry.second.storage.lock();
    return storage != nullptr && storage->version == entry.second.version;
  });
}

Op::Outputs Recording::run(Op& op, std::span<const Tensor> inputs) {
  CapturedGraph::Call call{std::ranges::any_of(inputs, is_captured) ? op.copy_if_primitive()
                                                                    : nullptr};
  if (call.op == nullptr) {  // it gives a constant, or its own ops will come here in turn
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

void Recording::edit(const Array& target, const Array& values) {
  const std::shared_ptr<Storage>& storage = target.storage();
  throw_unless(storage->owned_bytes > 0, "capture: the forward pass writes to borrowed memory");
  const Index elements = static_cast<Index>(storage->owned_bytes) / byte_size(target.dtype());
  const bool was_constant = !storage->is_sealed || (sealed_.contains(storage.get()) &&
                                                    sealed_[storage.get()].was_constant);
  Index value = position_of(values, "an edit");
  Dims order = target.memory_order();
  if (target.numel() < elements) {  // the rest stays as it is
    const Array all_elements = target.view({elements}, {1}, -offset_of(target));
    const Index before = storage->is_sealed ? contents_of(target, "an edit").value
                                            : position_of(all_elements, "an edit");
    order = storage->is_sealed ? contents_of(target, "an edit").order : Dims{0};
    value = add_call(make_op(WriteRegion{region_of(target, order)}), {before, value},
                     {graph_.values[before].shape, target.dtype()});
  }
  storage->is_sealed = true;
  target.mark_changed();
  sealed_[storage.get()] = {storage, value, order, storage->version, was_constant};
  if (target.numel() == elements) {
    remember(target, value);
  }
}

Index Recording::position_of(const Array& array, std::string_view user) {
  if (const auto known = known_.find(identity_of(array)); known != known_.end()) {
    return known->second.position;
  }
  if (!array.is_sealed()) {
    return remember(array, add_value({array.shape(), array.dtype(), array.clone()}));
  }
  const Contents& whole = contents_of(array, user);
  return remember(array, add_call(make_op(ReadRegion{region_of(array, whole.order)}), {whole.value},
                                  {array.shape(), array.dtype()}));
}

Recording::Contents& Recording::contents_of(const Array& array, std::string_view user) {
  const auto found = sealed_.find(array.storage().get());
  if (found == sealed_.end()) {
    refuse_state(concat_text(user, " uses a tensor that was kept from the call before"));
  }
  return found->second;
}

// The first array that is seen of a storage is an op's new result, and so the whole of it.
Index Recording::add_varying(const Array& array) {
  const Index position = remember(array, add_value({array.shape(), array.dtype()}));
  const std::shared_ptr<Storage>& storage = array.storage();
  storage->is_sealed = true;
  sealed_.try_emplace(storage.get(),
                      Contents{storage, position, array.memory_order(), storage->version});
  return position;
}

Index Recording::add_value(CapturedGraph::Value value) {
  graph_.values.push_back(std::move(value));
  return std::ssize(graph_.values) - 1;
}

Index Recording::add_call(std::shared_ptr<const Op> op, std::vector<Index> inputs,
                          CapturedGraph::Value output) {
  const Index position = add_value(std::move(output));
  graph_.calls.push_back({std::move(op), std::move(inputs), {position}});
  return position;
}

Index Recording::remember(const Array& array, Index position) {
  known_[identity_of(array)] = {position, array.storage()};
  return position;
}

void refuse_state(std::string_view symptom) {
  throw_error("capture: ", symptom, "; pass a state in and out, as an input and an output");
}

}  // namespace gradus
