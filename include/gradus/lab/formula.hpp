#pragma once

#include <functional>
#include <string_view>

#include "gradus/autograd/tensor.hpp"

namespace gradus::lab {

/// A function of two f64 tensors, element by element. It is made of ordinary ops, so `backward`
/// differentiates it.
using Formula = std::function<Tensor(const Tensor& x, const Tensor& y)>;

inline constexpr std::size_t longest_formula = 500;
inline constexpr int deepest_formula = 32;

/// From text such as "(1-x)^2 + 100*(y-x^2)^2". It may use numbers, x, y, pi, e, + - * / ^,
/// brackets, and abs, atan, cos, exp, log, sin, sqrt, tan and tanh. An error gives the position,
/// from 1, and the cause.
Formula parse_formula(std::string_view text);

}  // namespace gradus::lab
