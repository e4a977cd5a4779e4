#pragma once

#include <span>
#include <vector>

#include "array/launch.hpp"
#include "gradus/autograd/capture.hpp"

namespace gradus::nn {

// A captured graph as the list of launches that its ops make. All that those write lies in the
// caller's workspace, so threads can share a plan.
struct Plan {
  // Where an array's first element is.
  struct Place {
    std::byte* in(std::byte* workspace) const { return is_fixed ? constant : workspace + offset; }

    bool is_fixed = true;
    std::byte* constant = nullptr;
    Index offset = 0;
  };

  struct Step {
    Launch::Call call;
    std::vector<std::max_align_t> work;
    std::vector<Place> places;
  };

  // An input or an output, which is row-major f32 in the workspace.
  struct Port {
    Shape shape;
    Index size;
    Place place;
  };

  // Runs the steps. It meets no tensor, no op and no thread-local data.
  void run(std::byte* workspace) const;

  Index workspace_bytes() const { return arena_offset + arena_bytes; }

  std::vector<Port> inputs, outputs;
  std::vector<Step> steps;
  Index arena_offset = 0;  // the steps' working memory follows the arrays
  Index arena_bytes = 0;

  std::vector<std::shared_ptr<const void>> kept_alive;  // what the steps point into
};

Plan plan_of(const CapturedGraph& graph);

}  // namespace gradus::nn
