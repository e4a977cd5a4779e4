#include "formats/csv_sample.hpp"

#include <algorithm>
#include <map>

#include "formats/cell_text.hpp"
#include "formats/dates.hpp"
#include "formats/matching.hpp"

namespace gradus {
namespace {

constexpr std::size_t sampled_rows = 200;
constexpr std::size_t sampled_bytes = 4 << 20;

Sample take_sample(std::string_view text, Dialect dialect) {
  Sample sample{dialect};
  std::map<Index, Index> widths;
  try {
    CsvReader reader(text, dialect);
    for (std::size_t bytes = 0;
         sample.rows.size() < sampled_rows && bytes < sampled_bytes && reader.next();) {
      sample.rows.push_back({reader.row_number(), {reader.cells().begin(), reader.cells().end()}});
      ++widths[std::ssize(reader.cells())];
      for (const std::string& cell : reader.cells()) {
        bytes += cell.size() + 1;
      }
    }
  } catch (const Error& error) {
    sample.failure = error.what();  // quotes are out of place where the delimiter is wrong
  }
  for (const auto& [width, count] : widths) {
    if (count >= sample.agreeing || sample.width == 1) {
      sample.width = width;
      sample.agreeing = count;
    }
  }
  return sample;
}

// Tab-separated files often have no quoting, and then a quote is only text. Quoting is needed only
// for a cell with a tab or a line end, and such a cell leaves its line with too many tabs or too
// few.
Sample sample_with_tabs(std::string_view text) {
  Sample plain = take_sample(text, {'\t', false});
  Sample quoted = take_sample(text, {'\t'});
  if (quoted.width > plain.width) {
    return quoted;
  }
  for (std::size_t quote = text.find('"'); plain.width > 1 && quote != std::string_view::npos;) {
    const std::size_t start = text.rfind('\n', quote) + 1;
    const std::size_t end = std::min(text.find('\n', quote), text.size());
    if (std::count(text.begin() + start, text.begin() + end, '\t') != plain.width - 1) {
      return quoted;
    }
    quote = text.find('"', end);
  }
  return plain;
}

// Spaces are also found within cells, so they must cut nearly all rows alike, and the `other`
// delimiter must have failed, or have left numbers with padding and more after them.
bool spaces_separate(const Sample& spaced, const Sample& other) {
  const Index rows = std::ssize(spaced.rows);
  if (spaced.width <= other.width || 10 * spaced.agreeing < 9 * rows ||
      spaced.rows[0].cells.size() == 1 || other.rows.empty() ||
      (other.width == 1 && is_date(other.rows.back().cells[0]))) {
    return false;
  }
  const auto has_padded_numbers = [](const Row& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), [](std::string_view cell) {
      return cell.find("  ") != std::string_view::npos && is_number(cell.substr(0, cell.find(' ')));
    });
  };
  return other.width == 1 || 2 * other.agreeing < rows ||
         2 * std::count_if(other.rows.begin(), other.rows.end(), has_padded_numbers) > rows;
}

// A cell a line, for a model that has one input.
Sample one_column(std::string_view text) {
  Sample quoted = take_sample(text, {'\0'});
  return quoted.failure.empty() ? quoted : take_sample(text, {'\0', false});
}

}  // namespace

bool takes_only_sentences(const Schema& schema) {
  return schema.features.size() == 1 && !schema.features[0].words.empty();
}

// The delimiter that cuts the most rows alike. A comma loses a tie, as it may be a decimal mark.
Sample best_sample(std::string_view text, const Schema& trained) {
  Sample lines = one_column(text);
  const std::vector<std::string> inputs = input_columns(trained);
  if (inputs.size() == 1 && !lines.rows.empty() &&
      name_key(lines.rows[0].cells[0]) == name_key(inputs[0])) {
    return lines;
  }
  Sample best;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    Sample sample = delimiter == '\t' ? sample_with_tabs(text) : take_sample(text, {delimiter});
    if (sample.width > 1 && sample.agreeing > best.agreeing) {
      best = std::move(sample);
    }
  }
  if (takes_only_sentences(trained)) {  // which have spaces and commas of their own
    const bool has_columns = best.failure.empty() && 10 * best.agreeing > 9 * std::ssize(best.rows);
    return has_columns ? best : lines;
  }
  Sample spaced = take_sample(text, {' '});
  if (spaces_separate(spaced, best.rows.empty() ? lines : best)) {
    return spaced;
  }
  return best.rows.empty() ? take_sample(text, {','}) : best;
}

}  // namespace gradus
