#include "lab/csv_text.hpp"

#include <cmath>

#include "gradus/runtime/text.hpp"

namespace gradus::lab {

std::string text_cell(const std::string& text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
  if (cell.find_first_of(",;\"\n\r\t") == std::string::npos) {
    return cell;
  }
  std::string quoted = "\"";
  for (const char letter : cell) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

std::string number_cell(double value) {
  return std::isnan(value) ? "" : to_text(value);
}

std::string csv_line(const std::vector<std::string>& cells) {
  return join_text(cells, ",") + '\n';
}

}  // namespace gradus::lab
