#include "formats/features.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "formats/message_text.hpp"
#include "formats/words.hpp"
#include "gradus/runtime/parallel.hpp"
#include "train/rounding_noise.hpp"

namespace gradus {
namespace {

constexpr Index usual_categories = 100;
constexpr Index least_rows_of_a_further_category = 10;
constexpr Index least_rows_in_a_bin = 20;
constexpr double never_varies = INFINITY;  // as a deviation

// How many inputs one column may have. All of a kind share about 256 MB, so that a large table
// gets fewer.
struct Limits {
  Limits(const Variables& columns, Index rows) {
    constexpr Index shared_cells = Index{1} << 26;
    std::map<ColumnKind, Index> counts;
    for (const auto& column : columns) {
      ++counts[column->kind()];
    }
    const auto share = [&](Index inputs, Index sharers) {
      return std::min(inputs, shared_cells / rows) / std::max<Index>(sharers, 1);
    };
    const Index numbers =
        counts[ColumnKind::numbers] + std::ssize(date_parts) * counts[ColumnKind::dates];
    bins =
        std::min({Index{48}, std::max<Index>(rows / least_rows_in_a_bin, 2), share(1024, numbers)});
    categories = std::max(usual_categories, share(1000, counts[ColumnKind::categories] / 4));
    words = std::max<Index>(200, share(2000, counts[ColumnKind::sentences]));
  }

  Index bins, categories, words;
};

// Whether the values differ by no more than rounding. Modest numbers may have been through f32.
bool is_constant(const std::vector<double>& values) {
  // Where a difference should be 0, a few last bits of the numbers that were subtracted are left.
  const auto is_zero = [](double x) { return std::abs(x) < 1e-12 && is_whole(std::ldexp(x, 60)); };
  if (std::all_of(values.begin(), values.end(), is_zero)) {
    return true;
  }
  const auto [least, greatest] = std::ranges::minmax(values);
  const double size = std::abs(greatest);
  return greatest - least <= size * rounding_noise(size < 1e5 ? DType::f32 : DType::f64);
}

// Bins with about equal shares of the values. One that is very common, such as 0, counts for only
// half a bin, or it would leave few bins for the rest.
std::vector<double> bin_edges(const std::vector<double>& values, Index bins) {
  constexpr std::size_t most_sorted = 1 << 16;
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  std::map<double, double> counts{{*least, 0}, {*greatest, 0}};
  const std::size_t stride = 1 + values.size() / most_sorted;
  for (std::size_t i = 0; bins > 1 && i < values.size(); i += stride) {
    counts[values[i]] += static_cast<double>(stride);
  }
  const double half_a_bin = static_cast<double>(values.size()) / static_cast<double>(2 * bins + 1);
  double total = 0;
  for (auto& [value, count] : counts) {
    count = total += std::min(count, half_a_bin);
  }
  const bool has_room_for_all = std::ssize(counts) <= bins + 1;
  std::vector<double> edges;
  double bins_filled = 0;
  for (const auto& [value, count_so_far] : counts) {
    const double filled =
        total > 0 ? std::floor(count_so_far / total * static_cast<double>(bins)) : 0;
    if (has_room_for_all || value == *least || value == *greatest ||
        (filled > bins_filled && count_so_far < total)) {
      edges.push_back(value);
    }
    bins_filled = filled;
  }
  return edges;
}

class Fitter {
 public:
  Fitter(const Variables& columns, RowList rows, Coding coding)
      : rows_(rows), coding_(coding), limits_(columns, std::ssize(rows)) {}

  std::vector<Feature> fit(const Variable& variable, Notes& notes) const {
    const Feature named{variable.column().name};
    switch (variable.kind()) {
      case ColumnKind::numbers:
        return {fit_numbers({.name = named.name, .unit = variable.column().unit},
                            variable.numbers_in(rows_))};
      case ColumnKind::categories:
        return {fit_categories(named, variable, notes)};
      case ColumnKind::dates:
        return fit_dates(named, variable);
      case ColumnKind::sentences:
        break;
    }
    const Feature feature = fit_words(named, variable);
    return feature.words.empty() ? std::vector<Feature>() : std::vector{feature};
  }

 private:
  Feature fit_numbers(Feature feature, std::vector<double> values) const {
    feature.scale = scale_of(values, feature.name);
    if (coding_ == Coding::format_1) {
      return feature;
    }
    const bool has_gaps = std::erase_if(values, [](double x) { return std::isnan(x); }) > 0;
    if (is_constant(values)) {
      feature.scale.deviation = never_varies;
    } else if (coding_ == Coding::fine) {
      feature.edges = bin_edges(values, limits_.bins);
    }
    feature.marks_missing = coding_ == Coding::fine && has_gaps && !values.empty();
    return feature;
  }

  // With the fine coding, values that occur once share the input for others. That teaches the model
  // what to make of a value that it has not seen.
  Feature fit_categories(Feature feature, const Variable& variable, Notes& notes) const {
    const bool is_fine = coding_ == Coding::fine;
    const std::vector<Variable::Level> levels =
        variable.levels(rows_, is_fine ? limits_.categories : usual_categories);
    note_spellings(variable, levels, notes);
    const bool all_fit = std::ssize(levels) < limits_.categories;
    for (Index i = 0; i < std::ssize(levels); ++i) {
      const Index least = all_fit || i < usual_categories ? 2 : least_rows_of_a_further_category;
      if (!is_fine || levels[i].count >= std::min(least, levels[0].count)) {
        feature.categories.push_back(levels[i].label);
      }
    }
    feature.codes = variable.reading().spelling.codes;
    if (levels.size() == 1 && coding_ != Coding::format_1) {
      feature.scale.deviation = never_varies;
    }
    return feature;
  }

  // A part that never varies, such as the hour of plain dates, is left out. So is the season of
  // less than a year, which would only be the trend again, with a jump in it.
  std::vector<Feature> fit_dates(Feature feature, const Variable& variable) const {
    feature.day_first = variable.reading().day_first;
    std::vector<Feature> parts;
    const std::vector<double> days = variable.numbers_in(rows_);
    const auto [first, last] = span_of(days);
    for (const DatePart& part : date_parts) {
      if (part.name == std::string_view("season") && last - first < 365) {
        continue;
      }
      std::vector<double> values = days;
      for (double& value : values) {
        value = std::isnan(value) ? value : part.of(value);
      }
      feature.date_part = part.name;
      Feature fitted = fit_numbers(feature, std::move(values));
      if (parts.empty() || fitted.scale.deviation != never_varies) {
        fitted.marks_missing = fitted.marks_missing && parts.empty();
        parts.push_back(std::move(fitted));
      }
    }
    return parts;
  }

  // The words that are in the most rows, and in at least two.
  Feature fit_words(Feature feature, const Variable& variable) const {
    std::unordered_map<std::string, Index> counts;
    for (const Index row : rows_) {
      if (variable.identity(row) != missing_identity) {
        for (const std::string& word : words_in(variable.column().cells[row])) {
          ++counts[word];
        }
      }
    }
    std::vector<std::pair<Index, std::string>> ranked;
    for (const auto& [word, count] : counts) {
      if (count >= 2) {
        ranked.emplace_back(-count, word);
      }
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(std::min<Index>(std::ssize(ranked), limits_.words));
    for (auto& [count, word] : ranked) {
      feature.words.push_back(std::move(word));
    }
    return feature;
  }

  RowList rows_;
  Coding coding_;
  Limits limits_;
};

const char* use_of(const Feature& feature) {
  if (feature.scale.deviation == never_varies) {
    return "constant, so without effect";
  }
  if (!feature.date_part.empty()) {
    return "dates";
  }
  if (!feature.words.empty()) {
    return "sentences, as their words";
  }
  if (feature.is_text()) {
    return "text, one-hot coded";
  }
  return feature.edges.empty() ? "numbers, standardised" : "numbers, standardised and in bins";
}

}  // namespace

FittedFeatures fit_features(const Variables& columns, RowList training_rows, Coding coding,
                            Notes& notes) {
  const Fitter fitter(columns, training_rows, coding);
  std::vector<std::vector<Feature>> features(columns.size());
  std::vector<Notes> own_notes(columns.size());
  parallel_for(std::ssize(columns), std::ssize(training_rows) * cost_of_a_cell,
               [&](Index i) { features[i] = fitter.fit(*columns[i], own_notes[i]); });
  FittedFeatures fitted;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (features[i].empty()) {
      notes.push_back(concat_text("left out: ", shown(columns[i]->column().name),
                                  " (no word is in two training rows)"));
    }
    fitted.features.insert(fitted.features.end(), features[i].begin(), features[i].end());
    fitted.variables.insert(fitted.variables.end(), features[i].size(), columns[i]);
    notes.insert(notes.end(), own_notes[i].begin(), own_notes[i].end());
  }
  return fitted;
}

void note_features(const std::vector<Feature>& features, Notes& notes) {
  std::map<std::string, std::vector<std::string>> names;
  for (const Feature& feature : features) {
    names[use_of(feature)].push_back((feature.date_part.empty() ? "" : feature.date_part + " of ") +
                                     shown(feature.name));
  }
  for (const auto& [use, listed] : names) {
    notes.push_back(use + ": " + short_list(listed));
  }
}

}  // namespace gradus
