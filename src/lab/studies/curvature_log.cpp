#include "lab/studies/curvature_log.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gradus/formats/table.hpp"
#include "gradus/io/atomic_file.hpp"
#include "lab/csv_text.hpp"

namespace gradus::lab {
namespace {

constexpr std::string_view extremes_header =
    "epoch,step,p,largest,smallest,largest_residual,smallest_residual,rows,lanczos_steps,probes";
constexpr std::string_view spectrum_header = "epoch,eigenvalue,weight,residual";

constexpr std::size_t most_densities = 6;
constexpr int blurs_across = 100;  // the widest spectrum
constexpr int blurs_of_margin = 5;
constexpr int points_per_blur = 3;
constexpr double faintest_weight = 1e-8;  // that the logarithmic axis shows

// A file that `write` made, whose cells go by their columns' names.
class SavedNumbers {
 public:
  explicit SavedNumbers(const std::string& path) try
      : path_(path), table_(read_table(path, {.header = true, .decimal = '.'})) {
  } catch (const Error& error) {
    throw_error("cannot go on with the curvature: ", error.what());
  }

  Index rows() const { return table_.rows(); }

  // NaN for an empty cell, if that is allowed.
  double at(Index row, const std::string& name, bool may_be_empty = false) const {
    const Column* column = table_.find(name);
    const bool is_there = column != nullptr && (!std::isnan(column->numbers[row]) ||
                                                (may_be_empty && column->cells[row].empty()));
    throw_unless(is_there, "cannot go on with the curvature in '", path_, "': row ",
                 table_.row_numbers[row], " has no number for '", name, "'");
    return column->numbers[row];
  }

 private:
  std::string path_;
  Table table_;
};

std::string settings_text(double rows, double steps, double probes) {
  return concat_text("--curvature-rows ", std::llround(rows), " --curvature-steps ", steps,
                     " --curvature-probes ", probes);
}

template <class Figure>
Curve by_epoch(const char* label, const std::vector<CurvatureRecord>& records, Figure figure) {
  Curve curve{label};
  for (const CurvatureRecord& record : records) {
    curve.x.push_back(static_cast<double>(record.epoch));
    curve.y.push_back(figure(record));
  }
  return curve;
}

// Of the first epoch, the last, and a few between, all with the same blur.
Chart density_chart(const std::vector<CurvatureRecord>& records) {
  const std::size_t count = std::min(records.size(), most_densities);
  std::vector<const CurvatureRecord*> shown;
  double low = 0;
  double high = 0;
  for (std::size_t i = 0; i < count; ++i) {
    shown.push_back(&records[i * (records.size() - 1) / std::max<std::size_t>(count - 1, 1)]);
    low = std::min(low, shown.back()->spectrum.smallest().value);
    high = std::max(high, shown.back()->spectrum.largest().value);
  }
  const double blur = (high > low ? high - low : 1) / blurs_across;
  Chart chart{"Spectral density", "eigenvalue", "density"};
  for (const CurvatureRecord* record : shown) {
    Curve& curve = chart.curves.emplace_back(Curve{concat_text("epoch ", record->epoch)});
    for (int i = 0; i <= (blurs_across + 2 * blurs_of_margin) * points_per_blur; ++i) {
      curve.x.push_back(low + blur * (static_cast<double>(i) / points_per_blur - blurs_of_margin));
      const double density = record->spectrum.density(curve.x.back(), blur);
      curve.y.push_back(density * blur > faintest_weight ? density : NAN);
    }
  }
  return chart;
}

}  // namespace

void CurvatureLog::read(const OutputFolder& folder) {
  if (!folder.holds(file_name::curvature)) {
    return;
  }
  const SavedNumbers nodes(folder.file(file_name::spectrum));
  std::map<double, std::vector<RitzValue>> nodes_by_epoch;
  for (Index row = 0; row < nodes.rows(); ++row) {
    nodes_by_epoch[nodes.at(row, "epoch")].push_back(
        {nodes.at(row, "eigenvalue"), nodes.at(row, "weight"), nodes.at(row, "residual")});
  }
  const std::string now =
      settings_text(options.rows, options.lanczos.steps, options.lanczos.probes);
  const SavedNumbers saved(folder.file(file_name::curvature));
  for (Index row = 0; row < saved.rows(); ++row) {
    const std::string before = settings_text(saved.at(row, "rows"), saved.at(row, "lanczos_steps"),
                                             saved.at(row, "probes"));
    throw_unless(before == now, "the curvature was measured with ", before,
                 ", so it cannot go on with ", now);
    const double epoch = saved.at(row, "epoch");
    const CurvatureRecord record{std::llround(epoch),
                                 std::llround(saved.at(row, "step")),
                                 saved.at(row, "p", true),
                                 {nodes_by_epoch[epoch]}};
    if (!record.spectrum.nodes.empty()) {  // a kill may have come between the two files
      records.push_back(record);
    }
  }
}

void CurvatureLog::write(const OutputFolder& folder) const {
  std::string extremes = concat_text(extremes_header, "\n");
  std::string nodes = concat_text(spectrum_header, "\n");
  for (const auto& [epoch, step, p, spectrum] : records) {
    extremes += csv_line(
        {to_text(epoch), to_text(step), number_cell(p), number_cell(spectrum.largest().value),
         number_cell(spectrum.smallest().value), number_cell(spectrum.largest().residual),
         number_cell(spectrum.smallest().residual), to_text(options.rows),
         to_text(options.lanczos.steps), to_text(options.lanczos.probes)});
    for (const RitzValue& node : spectrum.nodes) {
      nodes += csv_line({to_text(epoch), number_cell(node.value), number_cell(node.weight),
                         number_cell(node.residual)});
    }
  }
  write_file_atomically(folder.file(file_name::spectrum), nodes);
  write_file_atomically(folder.file(file_name::curvature), extremes);
}

void CurvatureLog::add_to(Report& report) const {
  if (records.empty()) {
    return;
  }
  std::vector<Chart> charts{
      {"The Hessian's extreme eigenvalues",
       "epoch",
       "eigenvalue",
       {by_epoch("largest", records, [](auto& r) { return r.spectrum.largest().value; }),
        by_epoch("smallest", records, [](auto& r) { return r.spectrum.smallest().value; })}}};
  if (!std::isnan(records[0].p)) {
    charts.push_back(
        {"The rule's norm", "epoch", "p", {by_epoch("p", records, [](auto& r) { return r.p; })}});
  }
  report.add_charts(charts);
  report.add_charts({density_chart(records)});
  report.add_paragraph(concat_text(
      "The Hessian is that of the loss on ", options.rows,
      " fixed training rows, in evaluation mode, and epoch 0 is the start. The density is a blur "
      "of the estimates from ",
      options.lanczos.steps,
      " Lanczos steps: only the outer bumps are single eigenvalues, and the rest stand for many."));
}

}  // namespace gradus::lab
