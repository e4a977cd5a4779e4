#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// Runs `function`, whose result has one element, and draws that result's history: a box for each
/// tensor, with the op that made it, its value and its gradient. `names` label the tensors that
/// have one, as from `named_parameters`. No `grad()` changes.
///
/// The picture is in Graphviz's language; `dot -Tsvg` turns it into an image.
std::string draw_history(const std::function<Tensor()>& function,
                         const std::vector<std::pair<std::string, Tensor>>& names = {});

}  // namespace gradus
