#pragma once

#include <filesystem>

#include "gradus/lab/comparison.hpp"

namespace gradus::lab {

// A result as plain numbers, for a file or for another rank; and back.
std::vector<double> to_numbers(const TrialResult& result);
TrialResult result_from(std::span<const double> numbers);

// The runs of a comparison that have finished, a small file each, so that none is ever repeated.
class Ledger {
 public:
  // Reads what the folder holds. Throws if that was measured with other settings.
  Ledger(std::filesystem::path folder, Metadata settings);

  // The path of one of the records in a folder; empty if it has none.
  static std::string any_record(const std::filesystem::path& folder);

  bool is_empty() const { return results_.empty(); }

  // Fills in the result of each trial that is on record, and returns their number. Throws if a run
  // on record is not among them, since the new results would lose it.
  Index recall(std::vector<Trial>& trials) const;

  void record(const Trial& trial);

 private:
  void read(const std::string& path);

  std::filesystem::path folder_;
  Metadata settings_;
  std::map<std::string, TrialResult> results_;  // by the run's options and seed
  Index next_number_ = 1;
};

}  // namespace gradus::lab
