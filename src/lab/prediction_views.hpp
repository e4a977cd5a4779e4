#pragma once

#include "gradus/lab/recipe.hpp"
#include "lab/report.hpp"

namespace gradus::lab {

// What the model makes of the test samples: the confusion matrix, or predicted against actual; the
// decision boundary, where there are two features; and the worst mistakes.
void add_prediction_views(Report& report, const Setup& setup, nn::Module& model,
                          const Assessment& test);

}  // namespace gradus::lab
