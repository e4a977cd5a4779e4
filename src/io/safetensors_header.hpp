#pragma once

#include "gradus/io/safetensors.hpp"
#include "io/element_types.hpp"

// A safetensors file is the header's length as a u64, the header in JSON, and then the data.
namespace gradus::io {

struct Entry {
  std::string name;
  const ElementType* type = nullptr;
  Shape shape;
  Index begin = 0, end = 0;  // bytes, from the start of the data
};

struct Header {
  std::vector<Entry> entries;  // in the order of their data
  Metadata metadata;
};

// Checks everything, and that the entries cover exactly `data_size` bytes.
Header parse_header(std::string_view json, Index data_size);

// Padded with spaces, so that the data starts aligned.
std::string header_text(const Header& header);

}  // namespace gradus::io
