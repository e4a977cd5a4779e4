#include "gradus/io/safetensors.hpp"

#include <filesystem>
#include <fstream>

#include "gradus/io/atomic_file.hpp"
#include "io/checksum.hpp"

namespace gradus {
namespace {

constexpr std::uint64_t largest_header = 100'000'000;
constexpr Index length_bytes = sizeof(std::uint64_t);
constexpr auto version_key = "gradus.format";
constexpr auto checksum_key = "gradus.checksum";

// Version 2 has the same layout. It marks contents that a reader of version 1 would misread.
constexpr std::string_view first_version = "1";
constexpr std::string_view newest_version = "2";

// Fills `to` with the source's next `size` bytes.
using ReadNext = std::function<void(void* to, Index size)>;

Tensor read_entry(const io::Entry& entry, const ReadNext& read_next, io::Checksum& checksum) {
  const Array values = Array::empty(entry.shape, entry.type->dtype);
  if (entry.type->widen == nullptr) {
    checksum.add_tensor(entry, values.data(), read_next);
  } else {
    const Storage raw(entry.end - entry.begin);
    checksum.add_tensor(entry, raw.data, read_next);
    entry.type->widen(raw.data, values.numel(), values.data());
  }
  return values;
}

// Version 2 stays in the metadata, so that a copy which is saved with it is marked too.
void take_version(Metadata& metadata) {
  const auto version = metadata.find(version_key);
  if (version != metadata.end() && version->second != newest_version) {
    throw_unless(version->second == first_version, "its format is version ", version->second,
                 ", and this Gradus reads up to version ", newest_version, "; upgrade it");
    metadata.erase(version);
  }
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
  const auto expected = file.metadata.extract(checksum_key);
  io::Checksum checksum(file.metadata);
  take_version(file.metadata);
  for (const io::Entry& entry : header.entries) {
    file.tensors.emplace(entry.name, read_entry(entry, read_next, checksum));
  }
  throw_unless(!expected || expected.mapped() == checksum.text(),
               "it is damaged: its contents do not match its checksum; if you edited it on "
               "purpose, save it again without the metadata '",
               checksum_key, "'");
  return file;
}

io::Header header_of(const TensorMap& tensors, const Metadata& metadata) {
  io::Header header{.metadata = metadata};
  header.metadata.erase(checksum_key);
  if (std::string& version = header.metadata[version_key]; version != newest_version) {
    version = first_version;
  }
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
  return header;
}

// All that comes before the data.
std::string opening_bytes(const io::Header& header) {
  const std::string json = io::header_text(header);
  const std::uint64_t length = json.size();
  throw_unless(length <= largest_header, "save: the names and metadata take ", length,
               " bytes, and the format allows ", largest_header);
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + json;
}

}  // namespace

void save_tensors(const std::string& path, const TensorMap& tensors, const Metadata& metadata) {
  io::Header header = header_of(tensors, metadata);
  io::Checksum checksum(header.metadata);
  const std::string placeholder = checksum.text();
  header.metadata[checksum_key] = placeholder;
  std::string opening = opening_bytes(header);

  AtomicFile file(path);
  file.write(opening);
  for (const io::Entry& entry : header.entries) {
    const Array values = tensors.at(entry.name).array().contiguous();
    checksum.add_tensor(entry, values.data(), [&](const std::byte* block, Index size) {
      file.write({reinterpret_cast<const char*>(block), static_cast<std::size_t>(size)});
    });
  }
  file.rewind();  // only now is the checksum known
  file.write(opening.replace(opening.find(placeholder), placeholder.size(), checksum.text()));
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
