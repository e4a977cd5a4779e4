#include "lab/unseen_rows.hpp"

#include <algorithm>

#include "formats/message_text.hpp"
#include "gradus/train/prepare.hpp"

namespace gradus::lab {
namespace {

constexpr Index enough_rows = 20;

using SortedHashes = std::vector<std::uint64_t>;

SortedHashes sorted_hashes(const Dataset& data) {
  SortedHashes hashes = data.input_hashes();
  std::sort(hashes.begin(), hashes.end());
  return hashes;
}

struct Sifted {
  std::vector<Index> unseen;
  Index seen = 0;
  bool is_usable = true;  // whether enough are left to give a score
};

// An input that this run trains on as well says nothing about the earlier run, if it is a common
// one that the split shares out, or a chance twin. But where most held-out rows have just one twin
// each, they are the training rows themselves, given as a test set.
Sifted sift(const Dataset& held_out, const SortedHashes& trained, const SeenRows& seen) {
  const auto twins = [&](std::uint64_t hash) {
    const auto [first, end] = std::equal_range(trained.begin(), trained.end(), hash);
    return end - first;
  };
  const std::vector<std::uint64_t> hashes = held_out.input_hashes();
  const bool are_training_rows = 2 * std::ranges::count(hashes, 1, twins) > std::ssize(hashes);
  Sifted sifted;
  Index fresh = 0;
  for (Index position = 0; position < std::ssize(hashes); ++position) {
    const bool is_shared = !are_training_rows && twins(hashes[position]) > 0;
    if (!is_shared && seen.contains(hashes[position])) {
      ++sifted.seen;
    } else {
      sifted.unseen.push_back(position);
      fresh += is_shared ? 0 : 1;
    }
  }
  sifted.is_usable = fresh >= std::min(sifted.seen, enough_rows);
  return sifted;
}

void keep_test_rows(Task& task, std::span<const Index> positions) {
  task.test = task.test.subset(positions);
  task.test_origins = task.test_origins.subset(positions);
}

void note_left_out(Task& task, const Sifted& sifted, const char* noun) {
  if (sifted.seen > 0) {
    task.notes.push_back(concat_text("left out: ", counted(sifted.seen, noun),
                                     " that the starting weights were trained on"));
  }
}

void validate_on_test_rows(Task& task, Index wanted) {
  const Index rows = task.test.size();
  const std::vector<Index> classes = task.schema.is_regression()
                                         ? std::vector<Index>(rows)
                                         : task.test.targets().to_vector<Index>();
  const double share = std::min(0.5, static_cast<double>(wanted) / static_cast<double>(rows));
  const SplitPositions split = hold_out(task.test.input_hashes(), classes, share);
  task.validation = task.test.subset(split.held_out);
  keep_test_rows(task, split.kept);
  task.notes.push_back(concat_text(
      "validation: the starting weights were trained on the usual rows, so ", split.held_out.size(),
      " of the ", rows, " test rows take their place, and are not tested on"));
}

}  // namespace

UnseenTask prepare_unseen(const Task& task, const Preparation& preparation, const SeenRows& seen,
                          bool needs_validation) {
  UnseenTask result{prepare(task, preparation)};
  Task& prepared = result.task;
  SortedHashes trained = sorted_hashes(prepared.train);
  Index lacking = 0;  // validation rows
  if (prepared.validation) {
    const Sifted validation = sift(*prepared.validation, trained, seen);
    if (validation.is_usable) {
      prepared.validation = prepared.validation->subset(validation.unseen);
      note_left_out(prepared, validation, "validation row");
    } else {
      lacking = prepared.validation->size();
      prepared = prepare(task, {.coding = preparation.coding});
      prepared.validation.reset();
      trained = sorted_hashes(prepared.train);
    }
  }
  const Sifted test = sift(prepared.test, trained, seen);
  if (test.is_usable) {
    keep_test_rows(prepared, test.unseen);
    note_left_out(prepared, test, "test row");
  } else {
    result.caution = concat_text("the starting weights were trained on ", test.seen, " of the ",
                                 prepared.test.size(), " test rows, so the scores are too good");
  }
  if (lacking > 0 && !needs_validation) {
    prepared.notes.emplace_back(
        "validation: none, since the starting weights were trained on the usual rows");
  } else if (lacking > 0) {
    throw_unless(test.is_usable && prepared.test.size() > 1,
                 "the starting weights were trained on nearly all of these rows, so none is left "
                 "to validate on; give other data, or --epochs N --validation 0");
    validate_on_test_rows(prepared, lacking);
  }
  if (result.caution.empty() && !seen.is_complete()) {
    result.caution =
        "the starting weights do not say which rows they were trained on. If those include the "
        "validation or test rows, the scores are too good";
  }
  return result;
}

}  // namespace gradus::lab
