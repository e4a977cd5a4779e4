// A hash of each row's input shuffles the rows, and brings those with equal inputs together. Each
// class then gives up its first rows.
#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "gradus/train/prepare.hpp"

namespace gradus {
namespace {

// An input is common if it has at least this many rows, and this share of them.
constexpr Index least_common_rows = 6;
constexpr Index most_common_inputs = 50;
constexpr Index most_that_stand_out = 5;

struct Row {
  std::uint64_t key;  // the input's hash, until the row is dealt
  Index label;
  std::uint64_t tiebreak;
  Index position;

  auto operator<=>(const Row&) const = default;
};

using Group = std::span<Row>;

// The stretches of rows that agree in a field.
template <class Field>
std::vector<Group> groups_of(Group rows, Field Row::*field) {
  std::vector<Group> groups;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if(first, rows.end(),
                                  [&](const Row& row) { return row.*field != (*first).*field; });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

// Spaces the rows of one input evenly over all keys, so that any stretch of keys has its share.
void deal(Group equal_inputs) {
  for (const Group rows : groups_of(equal_inputs, &Row::label)) {
    const std::uint64_t gap = UINT64_MAX / rows.size();
    std::uint64_t key = RandomStream{rows[0].key}.bits(rows[0].label) % gap;
    for (Row& row : rows) {
      row.key = std::exchange(key, key + gap);
    }
  }
}

// Copying a table repeats all its rows alike, and a few times. So an input is common in its own
// right if the data has only a few inputs, or if it stands out from the rest. Many that stand out
// are rather copies again, made to balance the classes.
std::vector<Group> common_inputs(std::vector<Group> inputs, Index rows) {
  const Index count = std::ssize(inputs);
  if (count <= most_common_inputs && rows >= least_common_rows * count) {
    return inputs;
  }
  const auto middle = inputs.begin() + count / 2;
  std::nth_element(inputs.begin(), middle, inputs.end(),
                   [](Group a, Group b) { return a.size() < b.size(); });
  const Index least = std::max(least_common_rows * std::ssize(*middle), rows / most_common_inputs);
  std::erase_if(inputs, [&](Group input) { return std::ssize(input) < least; });
  return std::ssize(inputs) <= most_that_stand_out ? inputs : std::vector<Group>();
}

void put_in_order(std::vector<Row>& rows, Repeats repeats) {
  std::sort(rows.begin(), rows.end());
  if (repeats == Repeats::copies) {
    return;
  }
  std::vector<Group> inputs = groups_of(rows, &Row::key);
  if (repeats == Repeats::judged) {
    inputs = common_inputs(std::move(inputs), std::ssize(rows));
  }
  if (!inputs.empty()) {
    std::for_each(inputs.begin(), inputs.end(), deal);
    std::sort(rows.begin(), rows.end());
  }
}

}  // namespace

SplitPositions hold_out(std::span<const std::uint64_t> hashes, std::span<const Index> classes,
                        double fraction, Repeats repeats, std::span<const double> values) {
  throw_unless(fraction > 0 && fraction < 1,
               "hold_out: the fraction must be between 0 and 1, but it is ", fraction);
  throw_unless(hashes.size() == classes.size(), "hold_out: there are ", hashes.size(),
               " hashes, but ", classes.size(), " classes");
  throw_unless(values.empty() || hashes.size() == values.size(), "hold_out: there are ",
               hashes.size(), " hashes, but ", values.size(), " values");
  throw_unless(!hashes.empty(), "hold_out: there are no rows");
  std::vector<Row> rows;
  std::map<Index, double> owed;
  for (Index i = 0; i < std::ssize(hashes); ++i) {
    const auto value = std::bit_cast<std::uint64_t>(values.empty() ? 0 : values[i]);
    rows.push_back({hashes[i], classes[i], RandomStream{value}.bits(0), i});
    owed[classes[i]] += fraction;
  }
  put_in_order(rows, repeats);

  std::vector<bool> is_held(rows.size());
  for (const Group copies : groups_of(rows, &Row::key)) {
    if (2 * owed[copies[0].label] >= static_cast<double>(copies.size())) {
      for (const Row& row : copies) {
        is_held[row.position] = true;
        owed[row.label] -= 1;
      }
    }
  }

  SplitPositions split;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    (is_held[i] ? split.held_out : split.kept).push_back(i);
  }
  if (split.held_out.empty() && owed.size() > 1) {  // no class alone is large enough to give a row
    return hold_out(hashes, std::vector<Index>(hashes.size()), fraction, repeats, values);
  }
  throw_unless(!split.kept.empty() && !split.held_out.empty(), "hold_out: the ", rows.size(),
               " rows are too few, or too much alike, to set ", fraction, " of them aside");
  return split;
}

Split hold_out(const Dataset& data, double fraction, Repeats repeats) {
  const Tensor targets = data.targets();
  const bool has_classes = data.has_labels() && targets.dim() == 1;
  const std::vector<Index> classes =
      has_classes ? targets.to_vector<Index>() : std::vector<Index>(data.size());
  const std::vector<double> values =
      has_classes || targets.numel() == 0
          ? std::vector<double>()
          : targets.to(DType::f64).reshape({data.size(), -1}).sum(1).to_vector<double>();
  const SplitPositions split = hold_out(data.input_hashes(), classes, fraction, repeats, values);
  return {data.subset(split.kept), data.subset(split.held_out)};
}

}  // namespace gradus
