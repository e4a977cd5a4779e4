#include "formats/table_split.hpp"

#include <algorithm>
#include <cmath>

#include "formats/message_text.hpp"
#include "formats/readers.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

// Rows have equal hashes if their inputs are equal, whatever their identifiers and targets.
std::vector<std::uint64_t> hash_inputs(const Variables& inputs, RowList rows) {
  std::vector<std::uint64_t> hashes(rows.size());
  parallel_chunks(std::ssize(rows), rows_per_task, std::ssize(inputs), [&](Index first, Index n) {
    for (const auto& input : inputs) {
      for (Index i = first; i < first + n; ++i) {
        hashes[i] = RandomStream{hashes[i] ^ input->identity(rows[i])}.bits(0);
      }
    }
  });
  return hashes;
}

// Whether the columns are choices from short lists, which leave the rows no way but to repeat. So
// it is if there are fewer combinations than rows, or if the inputs are a name and little else, as
// a town and its county. A name beside many columns is more likely that of a row which was copied.
bool must_repeat(const Variables& inputs, RowList rows, Index distinct_rows) {
  constexpr Index least_repeats = 3;
  constexpr Index most_levels_of_a_number = 50;
  constexpr Index most_columns_of_a_name = 3;
  if (std::ssize(rows) < least_repeats * distinct_rows) {
    return false;
  }
  double combinations = 1;
  bool are_names = std::ssize(inputs) <= most_columns_of_a_name;
  bool one_settles_all = false;
  for (const auto& input : inputs) {
    const Index levels = count_distinct(hash_inputs({input}, rows));
    const bool is_choice = input->kind() == ColumnKind::categories;
    if (!is_choice && levels > most_levels_of_a_number) {
      return false;
    }
    combinations *= static_cast<double>(levels);
    are_names = are_names && is_choice;
    one_settles_all = one_settles_all || levels == distinct_rows;
  }
  return (are_names && one_settles_all) || combinations <= static_cast<double>(rows.size());
}

}  // namespace

RowSplitter::RowSplitter(const Target& target, const Schema& schema, const Variables& inputs,
                         Coding coding)
    : hashes_(hash_inputs(inputs, target.rows())),
      strata_(target.strata(schema)),
      values_(schema.is_regression() ? target.variable().numbers_in(target.rows())
                                     : std::vector<double>(hashes_.size())),
      repeats_(repeats_for(coding)) {
  const Index distinct = count_distinct(hashes_);
  if (distinct == std::ssize(hashes_)) {
    repeats_ = Repeats::copies;  // there are none, so none need be looked for
  } else if (repeats_ == Repeats::judged && must_repeat(inputs, target.rows(), distinct)) {
    repeats_ = Repeats::natural;
  }
}

RowSplitter::RowSplitter(const Table& table, const Target& target, const Variable& time) {
  throw_unless(!time.is_text(), "--split-by needs dates or numbers, but ",
               shown(time.column().name), " holds text");
  times_ = time.numbers_in(target.rows());
  const auto gap =
      std::find_if(times_.begin(), times_.end(), [](double t) { return std::isnan(t); });
  if (gap != times_.end()) {
    throw_error(table.place(target.rows()[gap - times_.begin()], time.column()),
                ": the cell is empty, so --split-by cannot place its row");
  }
}

SplitPositions RowSplitter::split(const std::vector<Index>& positions, double share) const {
  if (!times_.empty()) {
    return split_by_time(positions, share);
  }
  const SplitPositions split = hold_out(picked(hashes_, positions), picked(strata_, positions),
                                        share, repeats_, picked(values_, positions));
  return {picked(positions, split.kept), picked(positions, split.held_out)};
}

Index RowSplitter::count_shared(const SplitPositions& split) const {
  if (hashes_.empty() || repeats_ == Repeats::copies) {
    return 0;
  }
  std::vector<std::uint64_t> kept = picked(hashes_, split.kept);
  std::sort(kept.begin(), kept.end());
  return std::count_if(split.held_out.begin(), split.held_out.end(), [&](Index position) {
    return std::binary_search(kept.begin(), kept.end(), hashes_[position]);
  });
}

// Rows of one moment stay together, on the later side unless they are the very first.
SplitPositions RowSplitter::split_by_time(const std::vector<Index>& positions, double share) const {
  std::vector<double> sorted = picked(times_, positions);
  std::sort(sorted.begin(), sorted.end());
  const auto second = std::upper_bound(sorted.begin(), sorted.end(), sorted[0]);
  throw_unless(second != sorted.end(), "--split-by: all ", positions.size(),
               " rows have one time, so none can be set aside");
  const Index held = std::max<Index>(1, std::lround(share * static_cast<double>(sorted.size())));
  const double start = *std::max(sorted.end() - held, second);
  SplitPositions split;
  for (const Index position : positions) {
    (times_[position] < start ? split.kept : split.held_out).push_back(position);
  }
  return split;
}

}  // namespace gradus
