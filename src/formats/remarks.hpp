#pragma once

#include "formats/target.hpp"

// Reasons why a table's scores may be better than the model deserves.
namespace gradus {

// Names the input that the target equals, or the two whose sum or difference it is.
void note_giveaway(const Target& target, const Variables& inputs, Notes& notes);

// Says so if rows that are neighbours in a column of dates have similar targets.
void note_time_order(const Target& target, const Schema& schema, const Variables& inputs,
                     Notes& notes);

}  // namespace gradus
