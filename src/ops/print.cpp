#include "gradus/ops/print.hpp"

#include <ostream>

namespace gradus {
namespace {

constexpr Index most_shown_whole = 1000;
constexpr Index shown_at_each_end = 3;
constexpr int digits = 5;

std::string element_text(const Tensor& element) {
  if (element.dtype() == DType::boolean) {
    return element.item<bool>() ? "true" : "false";
  }
  return is_floating(element.dtype()) ? rounded_text(element.item(), digits)
                                      : to_text(element.item<Index>());
}

// `width` is the widest element met so far, so a second call lines the columns up.
std::string nested_text(const Tensor& part, Index depth, bool shorten, std::size_t& width) {
  if (part.dim() == 0) {
    const std::string text = element_text(part);
    width = std::max(width, text.size());
    return std::string(width - text.size(), ' ') + text;
  }
  std::vector<std::string> items;
  const Index size = part.size(0);
  for (Index i = 0; i < size; ++i) {
    if (shorten && i == shown_at_each_end && size > 2 * shown_at_each_end) {
      items.emplace_back("...");
      i = size - shown_at_each_end;
    }
    items.push_back(nested_text(part[i], depth + 1, shorten, width));
  }
  const std::string gap =
      part.dim() == 1 ? " " : std::string(part.dim() - 1, '\n') + std::string(depth + 1, ' ');
  return "[" + join_text(items, "," + gap) + "]";
}

}  // namespace

std::string to_text(const Tensor& tensor) {
  if (!tensor.defined()) {
    return "undefined";
  }
  std::string values = "[]";
  std::size_t width = 0;
  for (int pass = 0; pass < 2 && tensor.numel() > 0; ++pass) {
    values = nested_text(tensor.detach(), 0, tensor.numel() > most_shown_whole, width);
  }
  return concat_text(values, " (", tensor.dtype(), " ", tensor.shape(),
                     tensor.requires_grad() ? ", requires grad)" : ")");
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_text(tensor);
}

std::ostream& operator<<(std::ostream& stream, const Dims& dims) {
  return stream << to_text(dims);
}

std::ostream& operator<<(std::ostream& stream, DType dtype) {
  return stream << to_text(dtype);
}

}  // namespace gradus
