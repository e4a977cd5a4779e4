#pragma once

#include <array>

#include "gradus/formats/table.hpp"

namespace gradus {

// A date, a time of day, or both, with the day and the month in either order.
bool is_date(std::string_view cell);

struct Dates {
  std::vector<double> days;       // since 1970, by the clock on the wall; NaN where it is missing
  std::optional<bool> day_first;  // if any date depends on it
};

// The order of day and month is the user's, or else `usual_day_first`, or else the only one that
// fits all the cells. It throws for a cell that is no date, and if the order matters but is
// unknown.
Dates read_dates(const Table& table, const Column& column, std::optional<bool> usual_day_first);

// The first and the last of those that are not missing.
std::pair<double, double> span_of(const std::vector<double>& days);

// What a model gets to see of a date, each as a number.
struct DatePart {
  const char* name;
  double (*of)(double days);
};

extern const std::array<DatePart, 4> date_parts;

}  // namespace gradus
