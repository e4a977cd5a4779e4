#pragma once

#include <iosfwd>
#include <string>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// The values in aligned, nested brackets, then the type and the shape. Of a tensor with over a
/// thousand elements, it shows the first and last three along each axis.
std::string to_text(const Tensor& tensor);

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Dims& dims);
std::ostream& operator<<(std::ostream& stream, DType dtype);

}  // namespace gradus
