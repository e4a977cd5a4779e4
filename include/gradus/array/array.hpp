#pragma once

#include <cstddef>
#include <memory>

#include "gradus/array/dims.hpp"
#include "gradus/array/dtype.hpp"

namespace gradus {

/// A block of memory that arrays share.
struct Storage {
  explicit Storage(std::size_t bytes);
  explicit Storage(void* borrowed) : data(static_cast<std::byte*>(borrowed)) {}
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  std::byte* data;
  std::size_t owned_bytes = 0;
  Index version = 0;  ///< counts edits in place, so that autograd can tell a changed value

  /// It stands for values that are not known yet, as those of a forward pass being captured do.
  bool is_sealed = false;
};

/// A strided view of storage: element (i, j, ...) is at data + i strides[0] + j strides[1] + ...
/// It has no history. Like a pointer, a const array still lets its elements be written.
///
/// A memory order lists the axes from the slowest to the fastest. Row-major is 0, 1, 2, ...
class Array {
 public:
  Array() = default;

  /// New arrays with unset elements.
  static Array empty(const Shape& shape, DType dtype);
  static Array empty(const Shape& shape, DType dtype, const Dims& memory_order);
  static Array empty_like(const Array& other) {
    return empty(other.shape_, other.dtype_, other.memory_order());
  }

  static Array full(const Shape& shape, double value, DType dtype);

  /// A row-major view of memory that the caller keeps alive.
  static Array borrow(void* data, const Shape& shape, DType dtype);

  bool defined() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  DType dtype() const { return dtype_; }
  Index dim() const { return shape_.size(); }
  Index numel() const { return shape_.product(); }
  const std::shared_ptr<Storage>& storage() const { return storage_; }

  /// The first element, whose type is not checked; null if the array is undefined.
  template <class T = std::byte>
  T* data() const {
    check_readable("array()");
    return static_cast<T*>(data_);
  }

  /// How far the first element is from the start of the storage.
  Index byte_offset() const { return static_cast<std::byte*>(data_) - storage_->data; }

  bool is_sealed() const { return defined() && storage_->is_sealed; }

  /// Throws, in the name of `reader`, if the array is sealed.
  void check_readable(const char* reader) const {
    if (is_sealed()) {
      refuse_reading(reader);
    }
  }

  Dims memory_order() const;

  /// Whether the elements fill a block without gaps: in this order, in row-major order, in any.
  bool has_order(const Dims& order) const;
  bool is_contiguous() const { return has_order(Dims::counting(dim())); }
  bool is_dense() const { return has_order(memory_order()); }

  /// Whether the same positions of both arrays are the same distance from their first elements.
  bool has_layout_of(const Array& other) const;

  /// Whether nothing else can see the elements, so that they may be overwritten.
  bool is_exclusive() const { return storage_.use_count() == 1 && storage_->owned_bytes > 0; }

  /// Views. The arguments are not checked. `offset` is in elements.
  Array view(const Shape& shape, const Strides& strides, Index offset = 0) const;
  Array permute(const Dims& order) const;
  Array transpose(Index a, Index b) const;
  Array slice(Index axis, Index start, Index count, Index step = 1) const;
  Array broadcast_to(const Shape& shape) const;

  /// The array itself (or a view) where that will do, and otherwise a copy.
  Array reshape(const Shape& shape) const;
  Array in_order(const Dims& order) const;
  Array contiguous() const { return in_order(Dims::counting(dim())); }
  Array dense() const { return in_order(memory_order()); }
  Array laid_out_like(const Array& other) const;
  Array to(DType dtype) const;

  Array clone() const;

  /// Writes `source`, broadcast and converted, into the elements. The two may overlap.
  void copy_from(const Array& source) const;
  void fill(double value) const;

  /// Tells autograd that the elements were written to.
  void mark_changed() const { ++storage_->version; }

 private:
  Array(std::shared_ptr<Storage> storage, void* data, const Shape& shape, const Strides& strides,
        DType dtype)
      : storage_(std::move(storage)),
        data_(data),
        shape_(shape),
        strides_(strides),
        dtype_(dtype) {}

  [[noreturn]] void refuse_reading(const char* reader) const;

  std::shared_ptr<Storage> storage_;
  void* data_ = nullptr;
  Shape shape_;
  Strides strides_;
  DType dtype_ = DType::f32;
};

}  // namespace gradus
