#include "lab/studies/box_results.hpp"

#include <algorithm>

#include "gradus/io/atomic_file.hpp"
#include "gradus/runtime/options.hpp"
#include "lab/csv_text.hpp"
#include "lab/output_folder.hpp"

namespace gradus::lab {
namespace {

std::string rule_name(const BoundedRegret& result) {
  return Spec::parse(result.theorem).name;
}

Rows bounds_table(const std::vector<BoundedRegret>& results) {
  Rows rows{{"optimizer", "theorem", concat_text("R(", results[0].horizons.back(), ")"), "bound",
             "holds at each T", "options"}};
  for (const BoundedRegret& result : results) {
    const bool holds = std::ranges::equal(result.regret, result.bound, std::less_equal());
    rows.push_back({rule_name(result), result.citation, fixed_text(result.regret.back(), 1),
                    fixed_text(result.bound.back(), 1), holds ? "yes" : "no", result.theorem});
  }
  return rows;
}

std::string bounds_csv(const std::vector<BoundedRegret>& results) {
  std::string text = "optimizer,rounds,regret,bound,options,theorem\n";
  for (const BoundedRegret& result : results) {
    for (std::size_t i = 0; i < result.horizons.size(); ++i) {
      text +=
          csv_line({rule_name(result), to_text(result.horizons[i]), number_cell(result.regret[i]),
                    number_cell(result.bound[i]), text_cell(result.theorem), result.citation});
    }
  }
  return text;
}

}  // namespace

void add_bounds(Report& report, const std::vector<BoundedRegret>& results) {
  report.add_table("The theorems' bounds, on a generated problem", bounds_table(results));
  report.add_paragraph(concat_text(
      "The theorems need a bounded set, so this problem is in the box [-1, 1] of ",
      BoxProblem::dimensions,
      " dimensions. A round's loss is the squared distance to a random target, which gives mu = ",
      BoxProblem::mu, ", D = ", BoxProblem::diameter, " and G = ", BoxProblem::gradient_bound,
      ". Solid lines are measured, and dashed ones are the bounds. Adagrad and the variant nearly "
      "coincide, and so do the SC rules."));
  Chart chart{
      .title = "Regret and its bound", .x_label = "rounds T", .y_label = "R(T)", .log_x = true};
  for (const BoundedRegret& result : results) {
    const std::vector<double> rounds(result.horizons.begin(), result.horizons.end());
    const std::string label = rule_name(result) + ", " + result.citation;
    chart.curves.push_back({.label = label, .x = rounds, .y = result.regret});
    chart.curves.push_back({.label = label, .x = rounds, .y = result.bound, .dashed = true});
  }
  report.add_charts({chart});
}

BoundsOutcome run_bounds(const BoxProblem& problem, const std::string& out,
                         const Observer& observer) {
  const OutputFolder folder(out, "bounds");
  folder.claim({}, "choose another --out");
  const std::vector<BoundedRegret> results = play_theorems(problem, observer);
  write_file_atomically(folder.file(file_name::bounds), bounds_csv(results));
  Report report("Regret in a box");
  add_bounds(report, results);
  report.write(folder.file(file_name::report));
  return {folder.path(), table_text(bounds_table(results))};
}

}  // namespace gradus::lab
