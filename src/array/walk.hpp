#pragma once

#include "gradus/array/array.hpp"

// Kernels take plain runs of one type. A walk presents any array that way, whatever its strides
// and element type, by copying short blocks to and from a buffer when it has to.
namespace gradus {

// Elements in a block. A few blocks fit in the first-level cache together.
inline constexpr Index block_elements = 2048;

// A layout with as few axes as possible, and at least one.
struct Runs {
  Shape sizes;
  Strides strides;
};

// The array's axes taken in `order`, with neighbours merged wherever one continues the other.
Runs merge_axes(const Array& array, const Dims& order);

// `source`, or a copy of it if writing to `target` element by element could change it too early.
Array safe_from_writes_to(const Array& target, const Array& source);

class Walk {
 public:
  Walk() = default;

  // Counts the elements of `array` in `order`, and shows them as `dtype`.
  Walk(const Array& array, const Dims& order, DType dtype);

  const Runs& runs() const { return runs_; }

  // Whether the elements lie side by side, with the right type.
  bool is_direct() const { return is_direct_; }

  // The calls below are for a launch, and so are told the array's first element, `data`.

  // Where the elements from `first` on are, if the walk is direct. Otherwise `buffer`.
  std::byte* place(std::byte* data, Index first, std::byte* buffer) const {
    return is_direct_ ? data + first * stored_size_ : buffer;
  }

  // Elements [first, first + count): in place, or copied to `buffer`.
  const std::byte* read(const std::byte* data, Index first, Index count, std::byte* buffer) const;
  void write(std::byte* data, Index first, Index count, const std::byte* values) const;

 private:
  // From the array to a plain run if it `reads`, and otherwise the other way.
  void transfer(bool reads, const std::byte* from, std::byte* to, Index first, Index count) const;

  template <class Visit>
  void for_each_run(Index first, Index count, const Visit& visit) const;

  Runs runs_;
  DType stored_ = DType::f32;
  DType shown_ = DType::f32;
  Index stored_size_ = 0;
  bool is_direct_ = true;
};

}  // namespace gradus
