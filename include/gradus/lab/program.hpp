#pragma once

namespace gradus::lab {

/// The whole `gradus` program. It prints, handles Ctrl-C, and returns the exit status.
/// Call it from your own `main` after `optim::register_rule`, and every command knows your rule.
int run_program(int argc, const char* const* argv);

}  // namespace gradus::lab
