#include "lab/page.hpp"

#include "gradus/io/atomic_file.hpp"
#include "lab/web_files.hpp"

namespace gradus::lab {
namespace {

// With no "<" in it, nothing in the data can end the script element that holds it.
std::string embeddable(std::string_view json) {
  std::string text;
  for (const char& letter : json) {
    text += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  }
  return text;
}

}  // namespace

void write_page(const std::string& path, std::string_view html, std::string_view json) {
  std::string page;
  std::string_view rest = web_file(html);
  for (std::size_t open = rest.find("/*"); open != std::string::npos; open = rest.find("/*")) {
    const std::size_t close = rest.find("*/", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    page += rest.substr(0, open);
    page += name == "data" ? embeddable(json) : std::string(web_file(name));
    rest.remove_prefix(close + 2);
  }
  write_file_atomically(path, page.append(rest));
}

}  // namespace gradus::lab
