#include "formats/csv_layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/cell_text.hpp"
#include "formats/csv_sample.hpp"
#include "formats/message_text.hpp"

namespace gradus {
namespace {

// What one column says about whether its top cell is a name.
enum class Clue { none, word_over_numbers, number_over_numbers, new_word, repeated_word };

Clue clue_of(const std::string& top, std::span<const Row> below, std::size_t column) {
  Index numbers = 0;
  Index words = 0;
  std::set<std::string> distinct;
  for (const Row& row : below) {
    if (column >= row.cells.size() || is_missing(row.cells[column])) {
      continue;
    }
    if (is_number(row.cells[column])) {
      ++numbers;
    } else {
      ++words;
      distinct.insert(folded(row.cells[column]));
    }
  }
  if (is_missing(top)) {
    return Clue::none;
  }
  if (is_number(top)) {
    return numbers >= words ? Clue::number_over_numbers : Clue::none;
  }
  if (numbers > words) {
    return Clue::word_over_numbers;
  }
  if (distinct.contains(folded(top))) {
    return Clue::repeated_word;
  }
  return 2 * std::ssize(distinct) <= words && words > 0 ? Clue::new_word : Clue::none;
}

// Whether the first of these rows names the columns. It throws where the clues disagree.
bool is_header(std::span<const Row> rows) {
  const std::vector<std::string>& top = rows[0].cells;
  std::vector<Row> below;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(below),
               [&](const Row& row) { return row.cells != top; });
  std::map<Clue, std::size_t> first_with;
  std::vector<double> numbers;
  for (std::size_t column = 0; column < top.size(); ++column) {
    const Clue clue = clue_of(top[column], below, column);
    first_with.emplace(clue, column);
    if (clue == Clue::number_over_numbers) {
      numbers.push_back(to_number(top[column], '.').value_or(Number{-1}).value);
    }
  }
  const auto any = [&](Clue clue) { return first_with.contains(clue); };
  const bool has_name = any(Clue::word_over_numbers) || any(Clue::new_word);
  if (numbers.empty() && (any(Clue::word_over_numbers) || !any(Clue::repeated_word))) {
    return true;
  }
  // Names may be numbers that rise: years, wavelengths, or pandas's 0, 1, 2, 3.
  const bool rises = numbers.size() >= 2 && !any(Clue::repeated_word) &&
                     std::all_of(numbers.begin(), numbers.end(), is_whole) &&
                     std::is_sorted(numbers.begin(), numbers.end(), std::less_equal());
  const bool counts = rises && numbers.size() >= 4 && numbers.front() == 0 &&
                      numbers.back() == static_cast<double>(numbers.size() - 1);
  if (counts || (rises && has_name)) {
    return true;
  }
  if (!has_name ||
      (!numbers.empty() && any(Clue::repeated_word) && !any(Clue::word_over_numbers))) {
    return false;
  }
  const std::size_t name =
      first_with[any(Clue::word_over_numbers) ? Clue::word_over_numbers : Clue::new_word];
  const std::size_t value =
      first_with[numbers.empty() ? Clue::repeated_word : Clue::number_over_numbers];
  throw_error("row ", rows[0].number, " may be a header or data: ", shown(top[name]), " in column ",
              name + 1, " looks like a name, but ", shown(top[value]), " in column ", value + 1,
              " like a value. Mend it, or give --header yes or --header no");
}

bool holds_most(const Row& row, const std::vector<std::string>& names) {
  std::set<std::string> cells;
  for (const std::string& cell : row.cells) {
    cells.insert(name_key(cell));
  }
  const auto is_held = [&](const std::string& name) { return cells.contains(name_key(name)); };
  return 2 * std::count_if(names.begin(), names.end(), is_held) > std::ssize(names);
}

}  // namespace

Index filled_count(std::span<const std::string> cells) {
  return std::count_if(cells.begin(), cells.end(), [](const auto& cell) { return !cell.empty(); });
}

CsvLayout find_layout(std::string_view text, std::optional<bool> header,
                      const std::vector<std::string>& expected, const Schema& trained) {
  const Sample sample = best_sample(text, trained);
  const std::vector<Row>& rows = sample.rows;
  throw_unless(!rows.empty(), sample.failure.empty() ? "it is empty" : sample.failure);
  if (!trained.named && sample.width == 1 && takes_only_sentences(trained)) {
    header = header.value_or(false);  // a sentence always looks like a name
  }
  const auto headed_by = [&](const Row& row) {
    return CsvLayout{sample.dialect, std::ssize(row.cells), row.number, row.cells};
  };
  for (const Row& row : rows) {
    if (header != false && holds_most(row, expected)) {
      return headed_by(row);
    }
  }

  // A title leaves most of its row empty, however many delimiters pad it.
  Index fullest = 0;
  for (const Row& row : rows) {
    fullest = std::max(fullest, std::min(filled_count(row.cells), sample.width));
  }
  const auto is_full = [&](const Row& row) { return 2 * filled_count(row.cells) > fullest; };
  const auto is_wide = [&](const Row& row) { return std::ssize(row.cells) >= sample.width; };
  const auto has_number = [](const Row& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), is_number);
  };
  auto first = std::find_if(rows.begin(), rows.end(),
                            [&](const Row& row) { return is_full(row) && is_wide(row); });
  first = first == rows.end() ? std::find_if(rows.begin(), rows.end(), is_full) : first;
  const bool names_columns = header ? *header : is_header({first, rows.end()});
  // A header may be shorter than the rows, as when only they end in a delimiter.
  const bool follows_header =
      first != rows.begin() && header != false && is_full(first[-1]) && !has_number(first[-1]);
  if (follows_header && (!names_columns || has_number(*first))) {
    return headed_by(first[-1]);
  }
  if (names_columns) {
    return headed_by(*first);
  }
  // Rows that only looked like titles for their gaps.
  while (first != rows.begin() && has_number(first[-1])) {
    --first;
  }
  return {sample.dialect, sample.width, first->number};
}

}  // namespace gradus
