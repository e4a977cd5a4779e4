#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gradus/autograd/tensor.hpp"

namespace gradus {

/// What a reader chose, skipped or filled in, for the user to check. Each is "topic: details".
using Notes = std::vector<std::string>;

/// Texts stored end to end, since a table may have hundreds of millions.
class Cells {
 public:
  void push_back(std::string_view cell) {
    text_ += cell;
    bounds_.push_back(text_.size());
  }

  void append(const Cells& more);

  /// Makes room to grow to this many times the present size.
  void reserve_times(double factor);

  Index size() const { return std::ssize(bounds_) - 1; }
  bool all_empty() const { return text_.empty(); }
  std::string_view operator[](Index i) const {
    return {text_.data() + bounds_[i], bounds_[i + 1] - bounds_[i]};
  }

 private:
  std::string text_;
  std::vector<std::uint32_t> bounds_{0};
};

struct Column {
  std::string name;                  ///< "column 3" where the file gives none
  Cells cells = {};                  ///< without the spaces around them; none for an array
  std::vector<double> numbers = {};  ///< for each row; NaN where it holds no number
  std::vector<Index> words = {};     ///< the rows that hold neither a number nor a missing value
  std::string unit = {};             ///< such as "kg", if nearly every cell ends in it

  /// Why the numbers cannot be trusted, if so. It matters only once the column is used.
  std::string doubt = {};
};

/// What is not given is worked out from the file, and needed only where that is ambiguous.
struct TableOptions {
  std::optional<bool> header = {};
  std::optional<char> decimal = {};    ///< '.' or ','
  std::string encoding = "UTF-8";      ///< as `iconv` names it
  std::optional<bool> day_first = {};  ///< whether 01/02/2024 is in February

  /// The cells that stand for a missing value, in place of NA and the like. An empty one always
  /// does.
  std::optional<std::vector<std::string>> missing = {};
};

struct Table {
  std::vector<Column> columns;
  std::vector<Index> row_numbers;  ///< as a spreadsheet shows them
  bool has_header = false;
  Notes notes;
  TableOptions options = {};  ///< that it was read with

  Index rows() const { return std::ssize(row_numbers); }

  /// The column with this name, or else the only one that differs as "Body mass" does from
  /// "body_mass"; null if there is none.
  const Column* find(const std::string& name) const { return find_each({name})[0]; }
  std::vector<const Column*> find_each(const std::vector<std::string>& names) const;

  /// Whether a cell with this text holds no value.
  bool is_missing(std::string_view cell) const;

  /// "row 7, column 'mass'", for messages.
  std::string place(Index row, const Column& column) const;
};

/// A CSV or TSV file, gzipped or not, or a two-dimensional .npy file. `expected` are names that
/// help to tell the header.
Table read_table(const std::string& path, const TableOptions& options = {},
                 const std::vector<std::string>& expected = {});

/// From [rows, columns]. NaN is a missing value.
Table to_table(const Tensor& values);

}  // namespace gradus
