// After its signature, a PNG file is chunks: a length, a name of four letters, the data, and a
// checksum of the name and the data. stb_image skips both the checksums and the EXIF chunk.
#include <zlib.h>

#include "formats/image_file.hpp"
#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

constexpr std::size_t signature_bytes = 8;
constexpr std::size_t field_bytes = 4;

std::string_view take(std::string_view& rest, std::size_t count) {
  throw_unless(count <= rest.size(), damaged_image);
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::size_t take_number(std::string_view& rest) {
  std::size_t number = 0;
  for (const unsigned char byte : take(rest, field_bytes)) {
    number = number << 8 | byte;
  }
  return number;
}

}  // namespace

std::string check_png_chunks(std::string_view file) {
  std::string exif;
  take(file, signature_bytes);
  while (true) {
    const std::size_t length = take_number(file);
    const std::string_view chunk = take(file, field_bytes + length);
    if (chunk.starts_with("IEND")) {
      return exif;
    }
    const std::size_t checksum = take_number(file);
    const bool is_essential = chunk[0] < 'a';  // a capital says so
    throw_unless(!is_essential || checksum == crc32(0, reinterpret_cast<const Bytef*>(chunk.data()),
                                                    chunk.size()),
                 "it is damaged: a checksum is wrong");
    if (chunk.starts_with("eXIf")) {
      const std::string_view data = chunk.substr(field_bytes);
      exif = concat_text(data.starts_with(exif_prefix) ? "" : exif_prefix, data);
    }
  }
}

}  // namespace gradus
