#pragma once

#include "formats/csv_reader.hpp"
#include "gradus/formats/schema.hpp"

// Finding a text's delimiter, by trying each on its first rows.
namespace gradus {

struct Row {
  Index number;
  std::vector<std::string> cells;
};

// The first rows, as one delimiter cuts them.
struct Sample {
  Dialect dialect;
  std::vector<Row> rows = {};
  Index width = 0;     // the commonest
  Index agreeing = 0;  // how many rows have it
  std::string failure = {};
};

// `trained` is the schema of the model that the table is for, or an empty one.
Sample best_sample(std::string_view text, const Schema& trained);

bool takes_only_sentences(const Schema& schema);

}  // namespace gradus
