#pragma once

#include <array>
#include <initializer_list>
#include <string>
#include <vector>

#include "gradus/runtime/error.hpp"
#include "gradus/runtime/index.hpp"

namespace gradus {

/// A short list with one number for each axis. It lives inline, so a copy allocates nothing.
class Dims {
 public:
  static constexpr Index capacity = 8;

  Dims() = default;
  Dims(std::initializer_list<Index> values) : Dims(values.begin(), values.end()) {}
  Dims(const std::vector<Index>& values) : Dims(values.data(), values.data() + values.size()) {}
  template <class Pointee>
  Dims(const Pointee* first, const Pointee* last) {
    for (; first != last; ++first) {
      push_back(*first);
    }
  }

  static Dims filled(Index size, Index value);

  /// 0, 1, ... size - 1.
  static Dims counting(Index size);

  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Index& operator[](Index i) { return values_[i]; }
  Index operator[](Index i) const { return values_[i]; }
  Index& back() { return values_[size_ - 1]; }
  Index back() const { return values_[size_ - 1]; }
  const Index* begin() const { return values_.data(); }
  const Index* end() const { return values_.data() + size_; }

  void push_back(Index value) {
    throw_unless(size_ < capacity, "a tensor has at most ", Index{capacity}, " axes");
    values_[size_++] = value;
  }

  /// Copies with one change.
  Dims with(Index position, Index value) const;
  Dims with_inserted(Index position, Index value) const;
  Dims without(Index position) const;

  Index product() const {
    Index result = 1;
    for (const Index value : *this) {
      result *= value;
    }
    return result;
  }

  bool operator==(const Dims& other) const {
    bool same = size_ == other.size_;
    for (Index i = 0; same && i < size_; ++i) {
      same = values_[i] == other.values_[i];
    }
    return same;
  }

 private:
  std::array<Index, capacity> values_{};
  Index size_ = 0;
};

using Shape = Dims;

/// How many elements apart the neighbours along each axis are.
using Strides = Dims;

/// One axis or several; negative ones count from the end. To a reduction, none means all.
struct Axes : Dims {
  using Dims::Dims;
  Axes() = default;
  Axes(Index axis) : Dims{axis} {}
  Axes(const Dims& axes) : Dims(axes) {}

  /// PyTorch's `x.var(false)` is `x.var({}, false, 0)` here, and must not mean axis 0.
  Axes(std::same_as<bool> auto flag) = delete;
};

/// "[128, 28, 28]"
std::string to_text(const Dims& dims);

/// `axis` as a position in `shape`, or an error in the name of `op`.
Index resolve_axis(std::string_view op, Index axis, const Shape& shape);

/// The shape that both stretch to, by NumPy's rule, or an error in the name of `op`.
Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b);

}  // namespace gradus
