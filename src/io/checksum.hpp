#pragma once

#include <functional>

#include "io/safetensors_header.hpp"

namespace gradus::io {

// Notices damage to a file; it is no defence against forgery. It is the sum of a hash of each
// tensor and of each entry of the metadata, so another program may write them in another order.
// Files depend on its exact value.
class Checksum {
 public:
  // Reads a file's next `size` bytes into `block`, or writes them from it.
  using Transfer = std::function<void(std::byte* block, Index size)>;

  explicit Checksum(const Metadata& metadata);

  // Transfers the entry's `values` a block at a time, and hashes each while it is in the cache.
  void add_tensor(const Entry& entry, std::byte* values, const Transfer& transfer);

  // Always 16 hexadecimal digits.
  std::string text() const;

 private:
  std::uint64_t sum_ = 0;
};

}  // namespace gradus::io
