#pragma once

#include "gradus/lab/comparison.hpp"
#include "lab/report.hpp"

// What is said about a comparison's finished trials. Those of one optimizer and rate are
// neighbours, one for each seed.
namespace gradus::lab {

std::string results_csv(const Setup& setup, const std::vector<Trial>& trials);
std::string summary_text(const Comparison& comparison, const Setup& setup,
                         const std::vector<Trial>& trials);
Report comparison_report(const Comparison& comparison, const Setup& setup,
                         const std::vector<Trial>& trials);

}  // namespace gradus::lab
