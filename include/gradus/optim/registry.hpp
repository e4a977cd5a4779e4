#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gradus/optim/elementwise.hpp"

// Optimizers by name.
namespace gradus::optim {

/// An optimizer from text such as "lpsgdm:lr=3e-3,p_max=6". `length` fills in the options `epochs`
/// and `steps_per_epoch` of a rule that has them, unless the text gives them.
std::unique_ptr<Optimizer> make(std::string_view text, const std::vector<Tensor>& parameters,
                                RunLength length = {});

/// The same for an element-wise rule alone, with no parameters: to trace it.
std::unique_ptr<Rule> make_rule(std::string_view text, RunLength length = {});

/// Whether such a text sets the learning rate, by name or as its first bare value.
bool gives_rate(std::string_view text);

/// Every optimizer that `make` knows.
std::vector<HelpEntry> optimizer_help();

namespace detail {
void register_rule(std::string name, std::string summary, std::unique_ptr<Rule> defaults);
}

/// Lets `make` find a rule of your own. Call it once, before other threads use the registry.
template <template <class> class Definition>
void register_rule() {
  using Options = Definition<Real<double>>;
  detail::register_rule(Options::name, Options::summary, compile_rule<Definition>({}));
}

}  // namespace gradus::optim
