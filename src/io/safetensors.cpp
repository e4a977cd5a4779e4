#include "gradus/io/safetensors.hpp"

#include <filesystem>
#include <fstream>
#include <functional>

#include "gradus/io/atomic_file.hpp"
#include "io/safetensors_header.hpp"

namespace gradus {
namespace {

constexpr std::uint64_t largest_header = 100'000'000;
constexpr Index length_bytes = sizeof(std::uint64_t);
constexpr auto version_key = "gradus.format";
constexpr int format_version = 1;

// Fills `to` with the source's next `size` bytes.
using ReadNext = std::function<void(void* to, Index size)>;

Tensor read_entry(const io::Entry& entry, const ReadNext& read_next) {
  const Array values = Array::empty(entry.shape, entry.type->dtype);
  if (entry.type->widen == nullptr) {
    read_next(values.data(), entry.end - entry.begin);
  } else {
    const Storage raw(entry.end - entry.begin);
    read_next(raw.data, entry.end - entry.begin);
    entry.type->widen(raw.data, values.numel(), values.data());
  }
  return values;
}

TensorFile read_all(Index size, const ReadNext& read_next) {
  throw_unless(size >= length_bytes, "it has only ", size,
               " bytes, too few for a safetensors file");
  std::uint64_t length = 0;
  read_next(&length, length_bytes);
  throw_unless(
      static_cast<std::uint32_t>(length) != 0x04034b50 || length <= largest_header,
      "it is a zip archive, as torch.save writes; use safetensors.torch.save_file instead");
  throw_unless(length <= std::min<std::uint64_t>(largest_header, size - length_bytes),
               "it is cut short, or is not a safetensors file: it has ", size,
               " bytes, and claims a header of ", length);
  std::string json(length, ' ');
  read_next(json.data(), std::ssize(json));
  const io::Header header = io::parse_header(json, size - length_bytes - std::ssize(json));

  TensorFile file{.metadata = header.metadata};
  if (const auto version = file.metadata.extract(version_key)) {
    throw_unless(version.mapped() == to_text(format_version), "its format is version ",
                 version.mapped(), ", and this Gradus reads version ", format_version,
                 "; upgrade it");
  }
  for (const io::Entry& entry : header.entries) {
    file.tensors.emplace(entry.name, read_entry(entry, read_next));
  }
  return file;
}

}  // namespace

void save_tensors(const std::string& path, const TensorMap& tensors, const Metadata& metadata) {
  io::Header header{.metadata = metadata};
  header.metadata[version_key] = to_text(format_version);
  for (const auto& [name, tensor] : tensors) {
    const DType dtype = tensor.dtype();
    header.entries.push_back({name,
                              &*std::find_if(io::element_types.begin(), io::element_types.end(),
                                             [&](const auto& type) { return type.dtype == dtype; }),
                              tensor.shape()});
  }
  // With the widest types first, every tensor is aligned.
  std::stable_sort(header.entries.begin(), header.entries.end(),
                   [](const auto& a, const auto& b) { return a.type->size > b.type->size; });
  Index offset = 0;
  for (io::Entry& entry : header.entries) {
    entry.begin = offset;
    entry.end = offset += entry.shape.product() * entry.type->size;
  }
  const std::string json = io::header_text(header);
  const std::uint64_t length = json.size();
  throw_unless(length <= largest_header, "save: the names and metadata take ", length,
               " bytes, and the format allows ", largest_header);

  AtomicFile file(path);
  file.write({reinterpret_cast<const char*>(&length), length_bytes});
  file.write(json);
  for (const io::Entry& entry : header.entries) {
    const Array values = tensors.at(entry.name).array().contiguous();
    file.write({values.data<char>(), static_cast<std::size_t>(entry.end - entry.begin)});
  }
  file.commit();
}

TensorFile read_tensor_file(const std::string& path) try {
  std::error_code error;
  const auto size = static_cast<Index>(std::filesystem::file_size(path, error));
  throw_unless(!error, error.message());
  std::ifstream file(path, std::ios::binary);
  return read_all(size, [&](void* to, Index count) {
    if (!file.read(static_cast<char*>(to), count)) {
      throw_error(std::generic_category().message(errno));
    }
  });
} catch (const Error& error) {
  throw_error("cannot read '", path, "': ", error.what());
}

TensorFile read_tensor_file(std::span<const std::byte> bytes) try {
  return read_all(std::ssize(bytes), [&](void* to, Index count) {
    std::memcpy(to, bytes.data(), count);
    bytes = bytes.subspan(count);
  });
} catch (const Error& error) {
  throw_error("cannot read the tensors in memory: ", error.what());
}

}  // namespace gradus
