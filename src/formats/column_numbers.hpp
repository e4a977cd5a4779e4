#pragma once

#include "gradus/formats/table.hpp"

namespace gradus {

// Fills in each column's `numbers`, `words`, `unit` and `doubt` from its cells. Unless it is given,
// the decimal mark is that which the column's cells show, or else the rest of the table.
void read_numbers(Table& table, char delimiter);

}  // namespace gradus
