#include "formats/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "formats/cell_text.hpp"
#include "formats/input_file.hpp"
#include "formats/message_text.hpp"
#include "gradus/runtime/error.hpp"

namespace gradus {
namespace {

constexpr Index most_text_bytes = Index{2} << 30;

Index last_line_of(std::string_view text) {
  return 1 + std::count(text.begin(), text.end(), '\n');
}

void unify_line_ends(std::string& text) {
  std::size_t length = std::min(text.find('\r'), text.size());
  for (std::size_t i = length; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') {
      text[length++] = text[i] == '\r' ? '\n' : text[i];
    }
  }
  text.resize(length);
}

}  // namespace

std::string to_utf8(std::string bytes, const std::string& encoding) {
  if (encoding == "UTF-8" && is_ascii(bytes)) {
    return bytes;
  }
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  throw_unless(reinterpret_cast<std::intptr_t>(opened) != -1, "there is no encoding ",
               shown(encoding), "; 'iconv -l' lists them");
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)> converter(
      opened, iconv_close);
  std::string text;
  std::array<char, 1 << 14> piece{};
  char* from = bytes.data();
  std::size_t left = bytes.size();
  // A last call with no input gives up the letter that was held back in case an accent followed.
  for (bool flushed = false; !flushed;) {
    char* to = piece.data();
    std::size_t room = piece.size();
    flushed = left == 0;
    const bool fits =
        iconv(opened, flushed ? nullptr : &from, &left, &to, &room) != SIZE_MAX || errno == E2BIG;
    text.append(piece.data(), to);
    if (!fits) {
      throw_error("line ", last_line_of(text), " is not ", encoding, " text");
    }
  }
  return text;
}

std::string read_text(const std::string& path, const std::string& encoding) {
  std::string text = InputFile(path).read_all(most_text_bytes);
  try {
    text = to_utf8(std::move(text), encoding);
    if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
      throw_error("line ", last_line_of(std::string_view(text).substr(0, zero)),
                  " holds a zero byte, so it is not ", encoding, " text");
    }
  } catch (const Error& error) {
    throw_error(error.what(),
                ". Save a table as \"CSV UTF-8\", or give its --encoding, such as windows-1252 or "
                "utf-16. For IDX or CIFAR files, give the folder");
  }
  throw_unless(std::ssize(text) <= most_text_bytes, "as UTF-8 it is larger than the limit of ",
               most_text_bytes >> 20, " MiB");
  constexpr std::string_view byte_order_mark = "\ufeff";
  text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  unify_line_ends(text);
  return text;
}

}  // namespace gradus
