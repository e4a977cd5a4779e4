#include "gradus/lab/race.hpp"
#include "lab/page.hpp"
#include "lab/teaching/json.hpp"

namespace gradus::lab {

std::string race_summary(const RaceResult& result) {
  std::vector<std::vector<std::string>> rows{{"optimizer", "lr", "", "x", "y", "loss"}};
  for (const Racer& racer : result.racers) {
    const RaceRun& run = racer.runs[racer.chosen];
    const Waypoint& end = run.path.back();
    rows.push_back(
        {racer.label, to_text(run.lr), racer.rate_given ? "given" : "best",
         rounded_text(end.point.x, 6), rounded_text(end.point.y, 6),
         run.diverged ? concat_text("diverged at step ", end.step) : rounded_text(end.loss, 4)});
  }
  return table_text(rows);
}

void write_race_page(const std::string& path, const RaceResult& result) {
  write_page(path, "race.html", race_json(result));
}

}  // namespace gradus::lab
