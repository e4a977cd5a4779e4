#pragma once

#include "formats/variable.hpp"
#include "gradus/formats/task.hpp"

namespace gradus {

struct FittedFeatures {
  std::vector<Feature> features;
  Variables variables;  // one for each of them
};

// Measures each column on the training rows, and so decides on its inputs.
FittedFeatures fit_features(const Variables& columns, RowList training_rows, Coding coding,
                            Notes& notes);

// Lists the columns by what becomes of them.
void note_features(const std::vector<Feature>& features, Notes& notes);

}  // namespace gradus
