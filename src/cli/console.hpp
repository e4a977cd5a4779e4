#pragma once

#include <chrono>
#include <map>

#include "gradus/lab/observer.hpp"

namespace gradus::cli {

// Shows a job's progress on standard error: as a bar on a terminal, and otherwise as a plain line
// now and then. While it exists, Ctrl-C asks the job to stop, and a second one ends the program.
// The job goes on if whoever reads its progress goes away, as `head` does.
class Console final : public lab::Observer {
 public:
  Console();
  ~Console() override;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void note(const std::string& line) override;
  void progress(Index done, Index total, const std::string& status) override;
  bool wants_to_stop() const override;

  // Takes the bar off the screen, so that results start on a clean line.
  void clear_bar();

 private:
  using Clock = std::chrono::steady_clock;
  using Handler = void (*)(int);

  std::map<int, Handler> earlier_handlers_;  // by signal
  bool is_terminal_;
  bool bar_shown_ = false;
  Index first_done_ = -1;  // a resumed job does not start at 0
  Clock::time_point started_;
  Clock::time_point shown_at_;
};

}  // namespace gradus::cli
