#include "lab/compare/ledger.hpp"

#include "gradus/ops/create.hpp"
#include "train/fields.hpp"
#include "train/settings.hpp"

namespace gradus::lab {
namespace {

namespace fs = std::filesystem;

constexpr auto extension = ".safetensors";

// In the file's order. The test groups and the history follow them.
auto single_fields(auto& r, auto& group_count) {
  return std::tie(r.diverged, r.validation_score, r.test_score.value, r.test_score.low,
                  r.test_score.high, r.test_r2, r.threads, r.state_bytes, group_count);
}

std::vector<std::string> records_in(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == extension) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

std::string key_of(const Trial& trial) {
  return concat_text(trial.options, " seed=", trial.seed);
}

}  // namespace

std::vector<double> to_numbers(const TrialResult& result) {
  std::vector<double> numbers;
  const std::size_t group_count = result.test_groups.size();
  append_fields(single_fields(result, group_count), numbers);
  numbers.insert(numbers.end(), result.test_groups.begin(), result.test_groups.end());
  append_history(result.history, numbers);
  return numbers;
}

TrialResult result_from(std::span<const double> numbers) {
  TrialResult result;
  std::size_t group_count = 0;
  take_fields(single_fields(result, group_count), numbers);
  while (result.test_groups.size() < group_count) {
    take_fields(std::tie(result.test_groups.emplace_back()), numbers);
  }
  result.history = history_from(numbers);
  throw_unless(result.diverged || !result.history.empty(), "its record of the run is damaged");
  return result;
}

Ledger::Ledger(fs::path folder, Metadata settings)
    : folder_(std::move(folder)), settings_(std::move(settings)) {
  for (const std::string& path : records_in(folder_)) {
    read(path);
  }
}

std::string Ledger::any_record(const fs::path& folder) {
  const std::vector<std::string> paths = records_in(folder);
  return paths.empty() ? "" : paths[0];
}

void Ledger::read(const std::string& path) {
  const TensorFile file = read_tensor_file(path);
  try {
    throw_unless(file.metadata.contains("run") && file.tensors.contains("result"),
                 "it is not the record of a run");
    check_unchanged(settings_from_metadata(file.metadata), settings_);
    results_[file.metadata.at("run")] = result_from(file.tensors.at("result").to_vector<double>());
  } catch (const Error& error) {
    throw_error("cannot go on from '", path, "': ", error.what());
  }
}

Index Ledger::recall(std::vector<Trial>& trials) const {
  std::map<std::string, TrialResult> left_out = results_;
  Index count = 0;
  for (Trial& trial : trials) {
    if (const auto found = results_.find(key_of(trial)); found != results_.end()) {
      trial.result = found->second;
      trial.finished = true;
      left_out.erase(found->first);
      ++count;
    }
  }
  if (!left_out.empty()) {
    throw_error("the command leaves out runs that have finished in '",
                folder_.parent_path().string(), "', such as ", left_out.begin()->first,
                "; include them, or choose another --out");
  }
  return count;
}

void Ledger::record(const Trial& trial) {
  fs::create_directory(folder_);
  fs::path path;
  while (path.empty() || fs::exists(path)) {
    path = folder_ / concat_text(next_number_++, extension);
  }
  Metadata metadata = settings_to_metadata(settings_);
  metadata.emplace("run", key_of(trial));
  save_tensors(path, {{"result", tensor(to_numbers(trial.result))}}, metadata);
}

}  // namespace gradus::lab
