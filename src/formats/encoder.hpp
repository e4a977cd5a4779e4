#pragma once

#include "formats/codes.hpp"
#include "formats/variable.hpp"

// From the cells of a table to a model's inputs.
namespace gradus {

// Writes the inputs of one number, `feature.width()` of them, over zeros.
void encode_number(const Feature& feature, double number, float* inputs);

class Encoder {
 public:
  // The table and the schema must outlive it.
  Encoder(const Table& table, const Variables& variables, const Schema& schema);

  // [rows, inputs], in f32.
  Tensor encode(RowList rows);

  // Counts the missing and the unseen values, in all rows so far.
  void add_notes(Notes& notes) const;

 private:
  struct Counts {
    Index missing = 0;
    Index other = 0;
  };

  // One feature, and what it takes to write its inputs.
  struct Part {
    const Feature& feature;
    std::shared_ptr<const Variable> variable;
    const DatePart* date_part = nullptr;
    Positions slots = {};  // of the categories or the words
    Counts counts = {};
  };

  void write(const Part& part, Index row, float* inputs, Counts& counts) const;

  const Table& table_;
  std::vector<Part> parts_;
  Index width_ = 0;
};

}  // namespace gradus
