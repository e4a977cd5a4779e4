#include "formats/remarks.hpp"

#include <algorithm>
#include <cmath>

#include "formats/message_text.hpp"
#include "gradus/ops/arithmetic.hpp"
#include "gradus/ops/compare.hpp"

namespace gradus {
namespace {

struct Sample {
  std::string name;
  std::vector<double> numbers;
};

// Whether y = a + sign * b, to within `slack`, in nearly all rows. Most pairs fail within a few.
bool adds_up(const Sample& y, const Sample& a, double sign, const Sample& b, double slack) {
  const std::size_t rows = y.numbers.size();
  std::size_t unknown = 0;
  std::size_t misses = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    const double gap = std::abs(a.numbers[i] + sign * b.numbers[i] - y.numbers[i]);
    unknown += std::isnan(gap) ? 1 : 0;
    misses += gap > slack ? 1 : 0;
    if (100 * misses > rows || 2 * unknown > rows) {
      return false;
    }
  }
  return true;
}

std::string formula_for(const Sample& y, const std::vector<Sample>& inputs, double slack) {
  for (const Sample& a : inputs) {
    if (adds_up(y, a, 0, a, slack)) {
      return a.name;
    }
  }
  for (const Sample& a : inputs) {
    for (const Sample& b : inputs) {
      if (&a < &b && adds_up(y, a, 1, b, slack)) {
        return a.name + " plus " + b.name;
      }
      if (&a != &b && adds_up(y, a, -1, b, slack)) {
        return a.name + " minus " + b.name;
      }
    }
  }
  return "";
}

// For classes, 1 for that of the first row and 0 for the others.
std::vector<double> as_quantity(const Target& target, const Schema& schema) {
  const Tensor values = target.encode(schema);
  return (schema.is_regression() ? values : values == values[0]).to_vector<double>();
}

// The correlation of each value with the next in time. Those of one moment are averaged, since
// they may be copies.
bool follows_time(const std::vector<double>& times, const std::vector<double>& values) {
  std::vector<std::pair<double, double>> points;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isnan(times[i])) {
      points.emplace_back(times[i], values[i]);
    }
  }
  std::sort(points.begin(), points.end());
  std::vector<double> series;
  double count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i == 0 || points[i].first != points[i - 1].first) {
      series.push_back(0);
      count = 0;
    }
    series.back() += (points[i].second - series.back()) / ++count;
  }
  const Scale scale = scale_of(series, "the target");
  double products = 0;
  for (std::size_t i = 1; i < series.size(); ++i) {
    products += scale.apply(series[i]) * scale.apply(series[i - 1]);
  }
  // By chance, the correlation has a deviation of one over the root of the count.
  const auto moments = static_cast<double>(series.size());
  return products > std::max(0.1 * moments, 3 * std::sqrt(moments));
}

}  // namespace

void note_giveaway(const Target& target, const Variables& inputs, Notes& notes) {
  constexpr std::size_t most_rows = 500;
  constexpr std::size_t most_columns_searched = 1000;
  constexpr double slack_in_spreads = 0.003;  // for cells that were rounded
  if (target.variable().is_text()) {
    return;
  }
  std::vector<Index> rows;
  for (std::size_t i = 0; i < target.rows().size(); i += 1 + target.rows().size() / most_rows) {
    rows.push_back(target.rows()[i]);
  }
  const Sample y{shown(target.variable().column().name), target.variable().numbers_in(rows)};
  std::vector<Sample> samples;
  for (const auto& input : inputs) {
    if (input->kind() == ColumnKind::numbers && samples.size() < most_columns_searched) {
      samples.push_back({shown(input->column().name), input->numbers_in(rows)});
    }
  }
  std::vector<double> sorted = y.numbers;
  std::sort(sorted.begin(), sorted.end());
  const std::size_t tail = sorted.size() / 20;  // which may hold outliers
  const double spread = sorted[sorted.size() - 1 - tail] - sorted[tail];
  if (const std::string formula =
          spread > 0 ? formula_for(y, samples, slack_in_spreads * spread) : "";
      !formula.empty()) {
    notes.push_back(concat_text("remark: the target, ", y.name, ", is ", formula,
                                ". If new rows will not come with that, --ignore it"));
  }
}

void note_time_order(const Target& target, const Schema& schema, const Variables& inputs,
                     Notes& notes) {
  for (const auto& input : inputs) {
    if (input->kind() != ColumnKind::dates) {
      continue;
    }
    const std::vector<double> days = input->numbers_in(target.rows());
    const auto [first, last] = span_of(days);
    const bool are_times_of_day = first >= 0 && last <= 1;
    if (!are_times_of_day && follows_time(days, as_quantity(target, schema))) {
      notes.push_back(concat_text(
          "remark: the target follows time, so a random split flatters a forecast. To test on the "
          "latest rows, give --split-by ",
          shown(input->column().name)));
      return;
    }
  }
}

}  // namespace gradus
