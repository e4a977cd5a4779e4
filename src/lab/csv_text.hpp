#pragma once

#include <string>
#include <vector>

namespace gradus::lab {

// Text as a CSV cell that a spreadsheet shows as it is, and never runs as a formula.
std::string text_cell(const std::string& text);

// A number with all its digits; empty for NaN, which stands for "not measured".
std::string number_cell(double value);

std::string csv_line(const std::vector<std::string>& cells);

}  // namespace gradus::lab
