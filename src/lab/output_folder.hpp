#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace gradus::lab {

namespace file_name {
inline constexpr auto metrics = "metrics.csv";
inline constexpr auto model = "model.safetensors";
inline constexpr auto checkpoint = "checkpoint.safetensors";
inline constexpr auto report = "report.html";
inline constexpr auto results = "results.csv";
inline constexpr auto finished_runs = "finished";
inline constexpr auto regret = "regret.csv";
inline constexpr auto bounds = "bounds.csv";
inline constexpr auto watch = "watch.csv";
inline constexpr auto inspector = "inspector.csv";
inline constexpr auto histograms = "histograms.csv";
inline constexpr auto curvature = "curvature.csv";
inline constexpr auto spectrum = "spectrum.csv";
inline constexpr std::array all{checkpoint, model,    results, finished_runs, regret,
                                bounds,     metrics,  watch,   inspector,     histograms,
                                curvature,  spectrum, report};
}  // namespace file_name

// The folder that a command writes to. No other run can use it while this object exists.
class OutputFolder {
 public:
  // An empty path asks for a fresh one: runs/NAME-1, or the next number that is free.
  OutputFolder(const std::string& path, const std::string& name);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  std::string path() const { return path_; }
  bool holds(const std::string& name) const;

  // Throws if the folder was removed or moved. The lock went with it, so whatever is at the path
  // now may be another run's.
  void check_in_place() const;

  // A file's path, after that check. Ask for it anew each time that the file is written.
  std::string file(const std::string& name) const;

  // Throws, with `advice`, if the folder holds any command's output other than the `replaceable`.
  // Then it clears away what a killed run left half-written.
  void claim(const std::vector<std::string>& replaceable, const std::string& advice) const;

 private:
  bool is_in_place() const;

  std::filesystem::path path_;
  bool created_ = false;
  int lock_ = -1;
};

// Whether a file written to `path` would take the place of some run's report.
bool is_report_of_a_run(const std::string& path);

}  // namespace gradus::lab
