#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>

#include "formats/message_text.hpp"

namespace gradus::cli {
namespace {

using namespace std::chrono_literals;

constexpr Index bar_width = 20;
constexpr auto bar_interval = 100ms;
constexpr auto line_interval = 10s;

std::atomic<bool> interrupted = false;

// `timeout` and service managers send SIGTERM to the process and again to its group.
void ask_to_stop(int /*signal*/) {
  interrupted = true;
  std::signal(SIGINT, SIG_DFL);
}

std::string duration_text(double seconds) {
  const Index whole = std::llround(seconds);
  if (whole >= 3600) {
    return concat_text(whole / 3600, " h ", whole % 3600 / 60, " min");
  }
  return whole >= 60 ? concat_text(whole / 60, " min ", whole % 60, " s")
                     : concat_text(whole, " s");
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console() : is_terminal_(isatty(STDERR_FILENO) != 0) {
  interrupted = false;
  earlier_handlers_[SIGPIPE] = std::signal(SIGPIPE, SIG_IGN);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    earlier_handlers_[number] = std::signal(number, ask_to_stop);
  }
  if (earlier_handlers_[SIGHUP] == SIG_IGN) {  // under nohup, a closed terminal stops nothing
    std::signal(SIGHUP, SIG_IGN);
  }
}

Console::~Console() {
  clear_bar();
  for (const auto& [number, handler] : earlier_handlers_) {
    std::signal(number, handler);
  }
}

void Console::clear_bar() {
  if (bar_shown_) {
    std::cerr << "\r\033[K";
  }
  bar_shown_ = false;
}

void Console::note(const std::string& line) {
  clear_bar();
  std::cerr << printable(line) + '\n';
}

void Console::progress(Index done, Index total, const std::string& status) {
  const Clock::time_point now = Clock::now();
  if (first_done_ < 0) {
    first_done_ = done;
    started_ = shown_at_ = now;
  }
  if (now - shown_at_ < (is_terminal_ ? bar_interval : line_interval) || done == first_done_) {
    return;
  }
  shown_at_ = now;
  const double rate = static_cast<double>(done - first_done_) /
                      std::chrono::duration<double>(now - started_).count();
  const std::string line =
      concat_text(100 * done / total, "%, ", fixed_text(rate, rate < 10 ? 1 : 0), " steps/s, ",
                  duration_text(static_cast<double>(total - done) / rate), " left, ", status);
  if (!is_terminal_) {
    return note(line);
  }
  const Index filled = bar_width * done / total;
  const std::string bar =
      concat_text("[", std::string(filled, '#'), std::string(bar_width - filled, '.'), "] ", line);
  std::cerr << concat_text("\r", bar.substr(0, terminal_width() - 1), "\033[K");
  bar_shown_ = true;
}

bool Console::wants_to_stop() const {
  return interrupted;
}

}  // namespace gradus::cli
