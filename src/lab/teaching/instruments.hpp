#pragma once

#include "gradus/lab/instrument_options.hpp"
#include "gradus/optim/inspector.hpp"
#include "gradus/optim/watch.hpp"
#include "gradus/train/fit.hpp"
#include "lab/output_folder.hpp"
#include "lab/report.hpp"

namespace gradus::lab {

// The watch and the inspector of a training run, and what they write.
class Instruments {
 public:
  // Adds those that `options` ask for to the probes of `fit`.
  Instruments(InstrumentOptions options, const nn::Module& model, const optim::Optimizer& optimizer,
              FitOptions& fit);
  Instruments(const Instruments&) = delete;
  Instruments& operator=(const Instruments&) = delete;

  // Writes the CSV files. Returns the watched steps, and the files' names, as lines of text.
  std::string write(const OutputFolder& folder) const;

  void add_to(Report& report) const;

 private:
  void keep(const optim::WatchedStep& step);
  std::string watched_text() const;

  InstrumentOptions options_;
  std::optional<optim::Watch> watch_;
  std::optional<optim::Inspector> inspector_;

  std::string watch_rows_;
  Index first_watched_ = 0;
  std::vector<optim::WatchedStep> explained_;
};

}  // namespace gradus::lab
