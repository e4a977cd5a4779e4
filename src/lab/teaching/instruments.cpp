#include "lab/teaching/instruments.hpp"

#include "gradus/io/atomic_file.hpp"
#include "lab/csv_text.hpp"
#include "lab/teaching/json.hpp"

namespace gradus::lab {
namespace {

using Records = std::vector<optim::LayerRecord>;

constexpr std::size_t opening_steps = 3;

std::string csv_row(std::vector<std::string> cells, const std::vector<double>& numbers) {
  std::transform(numbers.begin(), numbers.end(), std::back_inserter(cells), number_cell);
  return csv_line(cells);
}

std::string layers_csv(const Records& records) {
  std::string text = "step,parameter,gradient_norm,weight_norm,update_norm,update_ratio,lr,p,rho\n";
  for (const optim::LayerRecord& record : records) {
    text += csv_row({concat_text(record.step), text_cell(record.parameter)},
                    {record.gradient_norm, record.weight_norm, record.update_norm,
                     record.update_ratio(), record.lr, record.p, record.rho});
  }
  return text;
}

std::string histograms_csv(const Records& records) {
  std::string text = "step,parameter,quantity,count,low,high\n";
  for (const optim::LayerRecord& record : records) {
    for (const optim::Histogram& histogram : record.histograms) {
      const auto add_bin = [&](Index count, double low, double high) {
        text += csv_row({concat_text(record.step), text_cell(record.parameter),
                         text_cell(histogram.quantity), concat_text(count)},
                        {low, high});
      };
      if (histogram.zeros > 0) {
        add_bin(histogram.zeros, 0, 0);
      }
      for (const auto& [bin, count] : histogram.counts) {
        add_bin(count, optim::Histogram::edge(bin), optim::Histogram::edge(bin + 1));
      }
    }
  }
  return text;
}

// A resumed run saw only its own steps, so it leaves the earlier file alone. Returns the path.
std::string write_csv(const OutputFolder& folder, std::string name, Index first_step,
                      const std::string& text) {
  name.insert(name.rfind('.'), first_step > 1 ? concat_text("-from-", first_step) : "");
  std::string path = folder.file(name);
  write_file_atomically(path, text);
  return path;
}

}  // namespace

void InstrumentOptions::check() const {
  throw_unless(curvature_options.rows > 0 && curvature_options.every > 0,
               "the curvature's rows and the epochs between its measurements must be positive");
}

Instruments::Instruments(InstrumentOptions options, const nn::Module& model,
                         const optim::Optimizer& optimizer, Setup& setup)
    : options_(std::move(options)) {
  FitOptions& fit = setup.fit;
  if (!options_.watch.empty()) {
    fit.probes.push_back(&watch_.emplace(model, optimizer, options_.watch,
                                         [this](const optim::WatchedStep& step) { keep(step); }));
  }
  if (options_.inspect) {
    fit.probes.push_back(&inspector_.emplace(model, optimizer, options_.inspect_every));
  }
  if (options_.curvature) {
    curvature_.emplace(options_.curvature_options, setup, model, optimizer);
  }
}

void Instruments::start(const OutputFolder& folder, bool resumes, Observer& observer) {
  if (curvature_) {
    curvature_->start(folder, resumes, observer);
  }
}

void Instruments::end_epoch(Index epoch, const OutputFolder& folder, Observer& observer) {
  if (curvature_) {
    curvature_->end_epoch(epoch, folder, observer);
  }
}

void Instruments::keep(const optim::WatchedStep& step) {
  const optim::ExplainedStep& explained = step.explained;
  std::vector<double> numbers{step.unclipped_gradient,   explained.gradient, step.lr,
                              explained.before,          step.stored,        explained.theta,
                              explained.effective_rate()};
  numbers.insert(numbers.end(), explained.state.begin(), explained.state.end());
  watch_rows_ += csv_row({concat_text(step.step)}, numbers);
  first_watched_ = first_watched_ > 0 ? first_watched_ : step.step;

  if (options_.watch_steps.empty()) {
    explained_.resize(std::min(explained_.size(), opening_steps));  // the last one is last no more
    explained_.push_back(step);
  } else if (std::ranges::count(options_.watch_steps, step.step) > 0) {
    explained_.push_back(step);
  }
}

std::string Instruments::watched_text() const {
  std::string text;
  for (const optim::WatchedStep& step : explained_) {
    text += concat_text(options_.watch, ", ", to_text(step), "\n");
  }
  for (const Index step : options_.watch_steps) {
    if (std::ranges::count(explained_, step, &optim::WatchedStep::step) == 0) {
      text += concat_text("This run took no step ", step, " of ", options_.watch, "\n");
    }
  }
  return text;
}

std::string Instruments::write(const OutputFolder& folder) const {
  std::string text = watched_text();
  if (watch_ && !watch_rows_.empty()) {
    std::vector<std::string> header{
        "step",   "unclipped_gradient", "gradient", "lr", "before", "stored",
        "traced", "effective_rate"};
    std::ranges::transform(watch_->slots(), std::back_inserter(header), text_cell);
    text += concat_text(
        "Watch: ",
        write_csv(folder, file_name::watch, first_watched_, csv_line(header) + watch_rows_), "\n");
  }
  if (inspector_ && !inspector_->records().empty()) {
    const Records& records = inspector_->records();
    text += concat_text(
        "Inspector: ",
        write_csv(folder, file_name::inspector, records[0].step, layers_csv(records)), ", ",
        write_csv(folder, file_name::histograms, records[0].step, histograms_csv(records)), "\n");
  }
  if (curvature_) {
    curvature_->log().write(folder);
    text += concat_text("Curvature: ", folder.file(file_name::curvature), ", ",
                        folder.file(file_name::spectrum), "\n");
  }
  return text;
}

void Instruments::add_to(Report& report) const {
  if (curvature_) {
    curvature_->log().add_to(report);
  }
  if (inspector_ && !inspector_->records().empty()) {
    report.add_section(inspector_section_json(inspector_->records()));
  }
}

}  // namespace gradus::lab
