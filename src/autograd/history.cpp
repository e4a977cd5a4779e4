#include <algorithm>
#include <unordered_set>

#include "autograd/node.hpp"

namespace gradus {

std::vector<const Node*> history_of(const Node& start, Index lowest) {
  std::vector<const Node*> found{&start};
  std::unordered_set<const Node*> seen{&start};
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const Node::Input& input : found[i]->inputs) {
      if (input.node != nullptr && (input.node->is_leaf() || input.node->rank >= lowest) &&
          seen.insert(input.node.get()).second) {
        found.push_back(input.node.get());
      }
    }
  }
  std::ranges::sort(found, {}, &Node::rank);
  return found;
}

}  // namespace gradus
