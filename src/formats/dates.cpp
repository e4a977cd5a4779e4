#include "formats/dates.hpp"

#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // a false alarm within date.h
#endif
#define ONLY_C_LOCALE 1  // English names, read by the library itself and not through the locale
#include <date/date.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <sstream>

#include "formats/cell_text.hpp"
#include "formats/message_text.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

using Days = std::chrono::duration<double, date::days::period>;
using Formats = std::vector<const char*>;

constexpr std::size_t longest_date = 48;
constexpr Index cost_of_a_date = 30 * cost_of_a_cell;

const Formats plain_formats{"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                            "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d-%b-%y"};
const Formats day_first_formats{"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"};
const Formats month_first_formats{"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y"};
const Formats month_formats{"%Y-%m", "%b %Y"};
const Formats time_formats{"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"};

// %Y would take the 12 of 1/2/12 for a year, and so would make dates of many codes.
bool is_plausible(date::year year) {
  return year >= date::year(1000) && year < date::year(3000);
}
bool is_plausible(date::year_month month) {
  return is_plausible(month.year());
}
bool is_plausible(date::year_month_day day) {
  return is_plausible(day.year());
}
bool is_plausible(std::chrono::nanoseconds /*time*/) {
  return true;
}

// %y would take the 3 of the version 1.2.3.
bool has_room_for(std::string_view format, std::string_view text) {
  return !format.ends_with("%y") || (text.size() >= (format.ends_with(".%y") ? 8 : 6) &&
                                     is_digits(text.substr(text.size() - 2)));
}

// People's habits follow the clock on the wall, so Z, +01:00, UTC-5 or EST is dropped.
std::string_view without_zone(std::string_view time) {
  if (const std::size_t sign = time.find_first_of("+-"); sign != std::string_view::npos) {
    const std::string_view offset = time.substr(sign + 1);
    if (offset.size() <= sizeof("01:0") && offset.find_first_not_of("0123456789:") == offset.npos) {
      time = trimmed(time.substr(0, sign));
    }
  }
  const std::size_t letters = time.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1;
  const bool is_zone = !is_one_of(time.substr(letters), {"am", "pm"});
  return is_zone ? trimmed(time.substr(0, letters)) : time;
}

class DateReader {
 public:
  explicit DateReader(bool day_first)
      : ordered_(day_first ? day_first_formats : month_first_formats) {
    stream_.imbue(std::locale::classic());
  }

  // Whether any date so far had its day and month in an order that could have been the other.
  bool used_order() const { return used_order_; }
  bool used_short_year() const { return used_short_year_; }

  // In days since 1970; NaN if it is no date.
  double read(std::string_view cell) {
    if (cell.size() > longest_date) {
      return NAN;
    }
    const std::size_t colon = cell.find(':');
    if (colon == std::string_view::npos) {
      return read_day(cell);
    }
    const std::size_t gap = cell.find_last_of(" T", colon);
    if (gap == std::string_view::npos) {
      return read_time(cell);
    }
    const std::string_view day = cell.substr(0, cell.find_last_not_of(" ,T", gap) + 1);
    return read_day(day) + read_time(without_zone(cell.substr(gap + 1)));
  }

 private:
  // The format that fits moves to the front, since the next cell will probably have it too.
  template <class Value>
  std::optional<Value> parse(std::string_view text, Formats& formats) {
    for (const char*& format : formats) {
      stream_.clear();
      stream_.str(std::string(text));
      Value value{};
      if (has_room_for(format, text) && date::from_stream(stream_, format, value) &&
          stream_.peek() == EOF && is_plausible(value)) {
        used_short_year_ = used_short_year_ || std::string_view(format).ends_with("%y");
        std::swap(format, formats[0]);
        return value;
      }
    }
    return {};
  }

  double read_day(std::string_view text) {
    auto day = used_order_ ? parse<date::year_month_day>(text, ordered_) : std::nullopt;
    day = day ? day : parse<date::year_month_day>(text, plain_);
    if (!day) {
      day = parse<date::year_month_day>(text, ordered_);
      used_order_ = used_order_ || day;
    }
    if (const auto month = day ? std::nullopt : parse<date::year_month>(text, months_)) {
      day = *month / 1;
    }
    return day ? Days(date::sys_days(*day).time_since_epoch()).count() : NAN;
  }

  double read_time(std::string_view text) {
    if (text == "24:00" || text == "24:00:00") {
      return 1;
    }
    const auto time = parse<std::chrono::nanoseconds>(text, times_);
    return time ? Days(*time).count() : NAN;
  }

  std::istringstream stream_;
  Formats ordered_;
  Formats plain_ = plain_formats;
  Formats months_ = month_formats;
  Formats times_ = time_formats;
  bool used_order_ = false;
  bool used_short_year_ = false;
};

// The column as one order of day and month has it.
struct Attempt {
  Attempt(const Table& table, const Column& column, bool day_first)
      : dates{std::vector<double>(table.rows(), NAN)}, first_failure(table.rows()) {
    std::mutex mutex;
    parallel_chunks(table.rows(), rows_per_task, cost_of_a_date, [&](Index first, Index count) {
      DateReader reader(day_first);
      Index row = first;
      for (; row < first + count; ++row) {
        const std::string_view cell = column.cells[row];
        if (!table.is_missing(cell) && !is_placeholder(cell)) {
          dates.days[row] = reader.read(cell);
          if (std::isnan(dates.days[row])) {
            break;
          }
        }
      }
      const std::lock_guard lock(mutex);
      first_failure = row < first + count ? std::min(first_failure, row) : first_failure;
      dates.day_first = reader.used_order() ? day_first : dates.day_first;
      has_short_years = has_short_years || reader.used_short_year();
    });
  }

  bool fits() const { return first_failure == std::ssize(dates.days); }

  Dates dates;
  Index first_failure;
  bool has_short_years = false;
};

// Refuses if the two orders, which both fit, give any cell another date.
void require_agreement(const Table& table, const Column& column, const Dates& a, const Dates& b) {
  for (Index row = 0; row < table.rows(); ++row) {
    if (!std::isnan(a.days[row]) && a.days[row] != b.days[row]) {
      throw_error(table.place(row, column), ": ", shown(column.cells[row]),
                  " may have the day or the month first, and no other cell tells which; give "
                  "--dates day-first or --dates month-first");
    }
  }
}

// Two digits are a year from 1969 to 2068. Years at both ends of that were probably on either
// side of 1969, as birthdays are.
void require_one_century(const Column& column, const Dates& dates) {
  constexpr double days_in_80_years = 80 * 365.25;
  const auto [first, last] = span_of(dates.days);
  throw_unless(last - first < days_in_80_years, "in ", shown(column.name),
               ", years of two digits leave the century in doubt. Write them with four, or "
               "--ignore the column");
}

date::sys_days day_of(double days) {
  return date::sys_days(date::days(static_cast<int>(std::floor(days))));
}

}  // namespace

bool is_date(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         !(std::isnan(DateReader(true).read(cell)) && std::isnan(DateReader(false).read(cell)));
}

Dates read_dates(const Table& table, const Column& column, std::optional<bool> usual_day_first) {
  const std::optional<bool> known =
      table.options.day_first ? table.options.day_first : usual_day_first;
  Attempt attempt(table, column, known.value_or(false));
  if (!known && (!attempt.fits() || attempt.dates.day_first)) {
    Attempt other(table, column, true);
    if (attempt.fits() && other.fits()) {
      require_agreement(table, column, attempt.dates, other.dates);
      attempt.dates.day_first.reset();
    } else if (other.first_failure > attempt.first_failure) {
      attempt = std::move(other);
    }
  }
  if (!attempt.fits()) {
    throw_error(
        table.place(attempt.first_failure, column), ": ",
        shown(column.cells[attempt.first_failure]), " is not a date like the others",
        known ? concat_text(", with the ", *known ? "day" : "month", " first (see --dates)") : "",
        ". Mend or empty the cell, name it with --missing, or train with the column as "
        "--categorical or --ignore");
  }
  if (attempt.has_short_years) {
    require_one_century(column, attempt.dates);
  }
  return std::move(attempt.dates);
}

std::pair<double, double> span_of(const std::vector<double>& days) {
  std::pair<double, double> span(INFINITY, -INFINITY);
  for (const double day : days) {
    span = {std::fmin(span.first, day), std::fmax(span.second, day)};
  }
  return span;
}

const std::array<DatePart, 4> date_parts{{
    {"trend", [](double days) { return days; }},
    {"season",  // the day of the year, from 0
     [](double days) -> double {
       const date::year year = date::year_month_day(day_of(days)).year();
       return (day_of(days) - date::sys_days(year / 1 / 1)).count();
     }},
    {"weekday", [](double days) -> double { return date::weekday(day_of(days)).iso_encoding(); }},
    {"hour",  // to the second, so that equal times on different days are equal
     [](double days) { return std::round((days - std::floor(days)) * 24 * 3600) / 3600; }},
}};

}  // namespace gradus
