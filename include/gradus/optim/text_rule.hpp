#pragma once

#include "gradus/optim/tensor_rule.hpp"

namespace gradus::optim {

inline constexpr std::size_t longest_rule = 20'000;  ///< in bytes
inline constexpr std::size_t most_rule_names = 200;
inline constexpr std::size_t most_rule_lines = 100;  ///< with formulas

/// A rule from text, in the lines that `explain` prints. `x`, `g` and `t` are given, and state
/// starts at 0. An error gives the line, the column and the cause.
///
///     option lr = 0.01
///     state m
///     m = 0.9 * m + 0.1 * g
///     x = x - lr * sign(m)
///
/// Its last option is `checksum`, of its lines. So a checkpoint can tell that they have changed.
std::unique_ptr<TensorRule> parse_rule(std::string_view text, const std::string& name);

/// The same from a file in UTF-8, whose path is its name.
std::unique_ptr<TensorRule> read_rule(const std::string& path);

}  // namespace gradus::optim
