#include "train/monitor.hpp"

#include <cmath>

namespace gradus {

bool follows_loss(const Monitor& monitor) {
  return monitor.name == "loss" && monitor.best == Monitor::lowest;
}

std::string describe(const Monitor& monitor) {
  return concat_text(monitor.best == Monitor::lowest ? "lowest " : "highest ", monitor.name);
}

double score_named(const std::string& name, const Score& score) {
  if (name == "loss" || name == "accuracy") {
    return name == "loss" ? score.loss : score.accuracy;
  }
  const auto found = score.metrics.find(name);
  return found != score.metrics.end() ? found->second : NAN;
}

bool beats(const Score& score, const Score& best, const Monitor& monitor) {
  const double value = score_named(monitor.name, score);
  const double record = score_named(monitor.name, best);
  return std::isnan(record) || (monitor.best == Monitor::lowest ? value < record : value > record);
}

}  // namespace gradus
