// A plan is made by running a graph's ops once more on sealed arrays, and noting their launches.
// A view is then only an offset, and what does not depend on the inputs has already been done.
#include "nn/plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "autograd/observer.hpp"
#include "runtime/denormals.hpp"

namespace gradus::nn {
namespace {

Index whole_lines(std::size_t bytes) {
  constexpr auto line = static_cast<Index>(pool::alignment);
  return pieces_in(static_cast<Index>(bytes), line) * line;
}

struct NotedLaunch {
  bool writes_sealed() const {
    return std::any_of(arrays.data(), arrays.data() + written, std::mem_fn(&Array::is_sealed));
  }

  Launch::Call call;
  std::vector<std::max_align_t> work;
  std::vector<Array> arrays;
  std::size_t written;
  bool is_put_off;
};

// The launches that depend on the inputs.
class LaunchNotes final : public LaunchWatcher {
 public:
  void see(const Launch& launch, bool is_put_off) override {
    NotedLaunch& noted =
        latest_.emplace_back(NotedLaunch{launch.call, {}, {}, launch.written, is_put_off});
    noted.work.resize(launch.work.size() / sizeof(std::max_align_t) + 1);
    std::memcpy(noted.work.data(), launch.work.data(), launch.work.size());
    for (const Array* array : launch.arrays) {
      noted.arrays.push_back(array == nullptr ? Array() : *array);
    }
  }

  // One that has run must run again if it prepared an array that varies, as with a pad's zeros.
  void end_op() {
    for (NotedLaunch& noted : std::exchange(latest_, {})) {
      if (noted.is_put_off || noted.writes_sealed()) {
        kept.push_back(std::move(noted));
      }
    }
  }

  std::vector<NotedLaunch> kept;

 private:
  std::vector<NotedLaunch> latest_;
};

// The caller's floats as the type that the model takes, which must hold them exactly.
Array converted(const Array& floats, DType dtype) {
  if (!is_floating(dtype)) {
    const float highest = dtype == DType::i64 ? 0x1p62F : (dtype == DType::u8 ? 255 : 1);
    const float lowest = dtype == DType::i64 ? -highest : 0;
    launch(
        {nullptr}, {&floats},
        [=, count = floats.numel()](Resources /*resources*/, float* /*none*/, const float* values) {
          for (const float value : std::span(values, count)) {
            throw_unless(value >= lowest && value <= highest && value == std::trunc(value),
                         "inference: an input of the type ", dtype, " cannot hold ", value);
          }
        });
  }
  return floats.to(dtype);
}

struct Trace {
  std::vector<Array> inputs, outputs;
  std::vector<NotedLaunch> launches;
};

Trace trace_of(const CapturedGraph& graph) {
  Trace trace;
  LaunchNotes notes;
  std::vector<Tensor> values(graph.values.size());
  std::ranges::transform(graph.values, values.begin(), &CapturedGraph::Value::constant);
  for (const Index input : graph.inputs) {
    const Array& floats =
        trace.inputs.emplace_back(Array::empty(graph.values[input].shape, DType::f32));
    floats.storage()->is_sealed = true;
    values[input] = converted(floats, graph.values[input].dtype);
  }
  for (const CapturedGraph::Call& call : graph.calls) {
    std::vector<Tensor> inputs;
    inputs.reserve(call.inputs.size());
    for (const Index input : call.inputs) {
      inputs.push_back(input == CapturedGraph::absent ? Tensor() : values[input]);
    }
    Op::Outputs outputs = call.op->copy_if_primitive()->forward(inputs);
    for (std::size_t i = 0; i < call.outputs.size(); ++i) {
      values[call.outputs[i]] = as_list(outputs)[i];
    }
    notes.end_op();
  }
  for (const Index output : graph.outputs) {
    trace.outputs.push_back(values[output].array().to(DType::f32).contiguous());
  }
  notes.end_op();
  trace.launches = std::move(notes.kept);
  return trace;
}

// Gives each sealed storage a slot of the workspace, which others share before and after its use.
class Slots {
 public:
  explicit Slots(const Trace& trace) {
    std::map<const Storage*, Index> uses_left;
    const auto count_uses = [&](const std::vector<Array>& arrays) {
      for (const Array& array : arrays) {
        ++uses_left[array.storage().get()];
      }
    };
    count_uses(trace.outputs);  // which are never given back
    for (const NotedLaunch& launch : trace.launches) {
      count_uses(launch.arrays);
    }
    take_for(trace.inputs);
    for (const NotedLaunch& launch : trace.launches) {
      take_for(launch.arrays);
      for (const Array& array : launch.arrays) {
        if (array.is_sealed() && --uses_left[array.storage().get()] == 0) {
          const Index slot = slot_of_.at(array.storage().get());
          free_.emplace(sizes_[slot], slot);
        }
      }
    }
    for (const Index size : sizes_) {
      starts_.push_back(starts_.back() + size);
    }
  }

  Index offset_of(const Array& array) const {
    return starts_[slot_of_.at(array.storage().get())] + array.byte_offset();
  }

  Index total_bytes() const { return starts_.back(); }

 private:
  // The smallest free slot that is large enough; or else the largest, which grows; or a new one.
  void take_for(const std::vector<Array>& arrays) {
    for (const Array& array : arrays) {
      if (!array.is_sealed() || slot_of_.contains(array.storage().get())) {
        continue;
      }
      if (free_.empty()) {
        free_.emplace(0, std::ssize(sizes_));
        sizes_.push_back(0);
      }
      const Index size = whole_lines(array.storage()->owned_bytes);
      const auto chosen = free_.lower_bound(std::min(size, free_.rbegin()->first));
      const Index slot = free_.extract(chosen).mapped();
      sizes_[slot] = std::max(sizes_[slot], size);
      slot_of_[array.storage().get()] = slot;
    }
  }

  std::map<const Storage*, Index> slot_of_;
  std::multimap<Index, Index> free_;  // by size
  std::vector<Index> sizes_;
  std::vector<Index> starts_{0};
};

// Runs each launch once on zeros, which every op accepts. That shows how much working memory they
// take, and has the dynamic linker bind their functions before a real-time call.
Index rehearse(const std::vector<NotedLaunch>& launches) {
  std::size_t largest = 0;
  for (const NotedLaunch& launch : launches) {
    for (const Array& array : launch.arrays) {
      largest = std::max(largest, array.is_sealed() ? array.storage()->owned_bytes : 0);
    }
  }
  const Array zeros = Array::full({whole_lines(largest)}, 0, DType::u8);
  const Array results = zeros.clone();
  Arena arena;
  for (const NotedLaunch& launch : launches) {
    std::byte* elements[Launch::most_arrays];
    for (std::size_t i = 0; i < launch.arrays.size(); ++i) {
      const Array& array = launch.arrays[i];
      const Array& stand_in = i < launch.written ? results : zeros;
      elements[i] = array.is_sealed() ? stand_in.data() + array.byte_offset() : array.data();
    }
    launch.call(launch.work.data(), {&arena}, elements);
  }
  return whole_lines(arena.most_used);
}

}  // namespace

Plan plan_of(const CapturedGraph& graph) {
  Trace trace = trace_of(graph);
  const Slots slots(trace);
  Plan plan{.arena_offset = slots.total_bytes(), .arena_bytes = rehearse(trace.launches)};
  const auto place_of = [&](const Array& array) {
    if (array.is_sealed()) {
      return Plan::Place{.is_fixed = false, .offset = slots.offset_of(array)};
    }
    plan.kept_alive.push_back(array.storage());
    return Plan::Place{.constant = array.data()};
  };
  for (const Array& input : trace.inputs) {
    plan.inputs.push_back({input.shape(), input.numel(), place_of(input)});
  }
  for (const Array& output : trace.outputs) {
    plan.outputs.push_back({output.shape(), output.numel(), place_of(output)});
  }
  for (NotedLaunch& launch : trace.launches) {
    Plan::Step& step = plan.steps.emplace_back(Plan::Step{launch.call, std::move(launch.work)});
    std::ranges::transform(launch.arrays, std::back_inserter(step.places), place_of);
  }
  for (const CapturedGraph::Call& call : graph.calls) {
    plan.kept_alive.push_back(call.op);
  }
  return plan;
}

void Plan::run(std::byte* workspace) const {
  const FlushDenormals flush;
  Arena arena{workspace + arena_offset, static_cast<std::size_t>(arena_bytes)};
  for (const Step& step : steps) {
    std::byte* elements[Launch::most_arrays];
    std::byte** next = elements;
    for (const Place& place : step.places) {
      *next++ = place.in(workspace);
    }
    step.call(step.work.data(), {&arena}, elements);
  }
}

}  // namespace gradus::nn
