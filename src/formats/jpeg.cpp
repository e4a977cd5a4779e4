// JPEG, through libjpeg-turbo. Unlike stb_image, it says when a file lacks some of its pixels.
#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

#include "formats/image_file.hpp"
#include "gradus/runtime/error.hpp"

// These two rely on <cstdio>, and the second on the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace gradus {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int longest_segment = 0xFFFF;

// After any of these warnings, libjpeg would go on and make up the pixels.
constexpr std::array signs_of_loss{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_MUST_RESYNC,
                                   JWRN_HUFF_BAD_CODE};

class Decoder {
 public:
  Decoder() {
    state_.client_data = this;
    state_.err = jpeg_std_error(&errors_);
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr state, int /*level*/) {
      if (std::ranges::count(signs_of_loss, state->err->msg_code) > 0) {
        give_up(state);
      }
    };
  }
  ~Decoder() { jpeg_destroy_decompress(&state_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  jpeg_decompress_struct& read_header(std::string_view file) {
    guarded([&] {
      jpeg_create_decompress(&state_);
      jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(file.data()), file.size());
      jpeg_save_markers(&state_, exif_marker, longest_segment);
      jpeg_read_header(&state_, TRUE);
    });
    return state_;
  }

  void read_pixels(std::uint8_t* pixels) {
    guarded([&] {
      jpeg_start_decompress(&state_);
      const Index row_bytes = Index{state_.output_width} * state_.output_components;
      while (state_.output_scanline < state_.output_height) {
        JSAMPROW row = pixels + state_.output_scanline * row_bytes;
        jpeg_read_scanlines(&state_, &row, 1);
      }
    });
  }

 private:
  // An exception cannot pass through C code, so an error jumps back here and is thrown then.
  void guarded(const auto& calls) {
    if (setjmp(escape_) != 0) {
      std::array<char, JMSG_LENGTH_MAX> cause{};
      errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), cause.data());
      throw_error(damaged_image, ": ", cause.data());
    }
    calls();
  }

  static void give_up(j_common_ptr state) {
    std::longjmp(static_cast<Decoder*>(state->client_data)->escape_, 1);
  }

  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

// From a printer's four inks to `channels`, in place. A file holds the light that each ink leaves.
void mix_inks(std::uint8_t* pixels, Index count, Index channels) {
  for (Index i = 0; i < count; ++i) {
    const std::uint8_t* inks = pixels + 4 * i;
    const auto light = [&](int c) { return (inks[c] * inks[3] + 127) / 255; };
    const std::array colour{light(0), light(1), light(2)};
    const int grey = (299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) / 1000;
    std::copy_n(channels == 1 ? &grey : colour.data(), channels, pixels + channels * i);
  }
}

}  // namespace

ImageHeader read_jpeg_header(std::string_view file) {
  Decoder decoder;
  const jpeg_decompress_struct& state = decoder.read_header(file);
  ImageHeader header{static_cast<int>(state.image_width), static_cast<int>(state.image_height),
                     state.num_components == 1 ? 1 : 3};
  for (const auto* saved = state.marker_list; saved != nullptr; saved = saved->next) {
    const std::string_view segment(reinterpret_cast<const char*>(saved->data), saved->data_length);
    if (header.exif.empty() && segment.starts_with(exif_prefix)) {  // XMP has the same marker
      header.exif = segment;
    }
  }
  return header;
}

Pixels decode_jpeg(std::string_view file, Index channels) {
  Decoder decoder;
  jpeg_decompress_struct& state = decoder.read_header(file);
  const bool has_inks = state.out_color_space == JCS_CMYK;
  if (!has_inks) {
    state.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  }
  const Index count = Index{state.image_width} * state.image_height;
  Pixels pixels(static_cast<std::uint8_t*>(std::malloc(count * (has_inks ? 4 : channels))),
                std::free);
  throw_unless(pixels != nullptr, "there is no memory to decode it");
  decoder.read_pixels(pixels.get());
  if (has_inks) {
    mix_inks(pixels.get(), count, channels);
  }
  return pixels;
}

}  // namespace gradus
