// A file is two zero bytes, a type code, the number of axes, each size as a u32, and the values.
// Everything is big-endian.
#include "gradus/formats/idx.hpp"

#include "formats/binary_values.hpp"

namespace gradus {
namespace {

Array read_typed(InputFile& file, int code, const Shape& shape) {
  switch (code) {
    case 0x08:
      return read_values<std::uint8_t>(file, shape, std::endian::big);
    case 0x09:
      return read_values<std::int8_t>(file, shape, std::endian::big);
    case 0x0B:
      return read_values<std::int16_t>(file, shape, std::endian::big);
    case 0x0C:
      return read_values<std::int32_t>(file, shape, std::endian::big);
    case 0x0D:
      return read_values<float>(file, shape, std::endian::big);
    case 0x0E:
      return read_values<double>(file, shape, std::endian::big);
    default:
      throw_error("it is not an IDX file: no type has the code ", code);
  }
}

}  // namespace

Tensor read_idx(const std::string& path) try {
  InputFile file(path);
  std::array<std::uint8_t, 4> magic{};
  throw_unless(file.read(magic.data(), 4) == 4 && magic[0] == 0 && magic[1] == 0,
               "it is not an IDX file, which begins with two zero bytes");
  const Shape shape =
      Tensor(read_values<std::uint32_t>(file, {magic[3]}, std::endian::big)).to_vector<Index>();
  Tensor values = read_typed(file, magic[2], shape);
  check_ended(file, shape);
  return values;
} catch (const Error& error) {
  throw_error("cannot read '", path, "': ", error.what());
}

}  // namespace gradus
