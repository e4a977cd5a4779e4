#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "gradus/autograd/tensor.hpp"

namespace gradus::bench {

using Json = nlohmann::json;

// One repetition of what is timed. It owns all that it needs.
using Work = std::function<void()>;

// A job goes through the public API alone. workloads.py describes the kinds.
Work prepare(const Json& job);

// The inputs of an "op" job, which are the same on every call.
std::vector<Tensor> op_inputs(const Json& job);

// What the hardware allows: this many billion floating-point operations with nothing else to do,
// and a loop that only reads a gradient and rewrites a parameter and its state.
Work multiply_adds(double gigaflop);
Work plain_loop(Index size, Index slots);

}  // namespace gradus::bench
