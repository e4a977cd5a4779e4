#pragma once

#include <unordered_map>

#include "formats/cell_text.hpp"
#include "gradus/formats/table.hpp"

// Names that look like something else: codes like numbers, and NA like a missing value.
namespace gradus {

// Whether reading the cells as numbers would merge two that are plainly meant to differ: 01 and
// 001, or two runs of more digits than a double holds.
bool has_lookalikes(const Cells& cells);

// Whether the numbers among these categories are codes, to be told apart as they are written.
// They are if they stand beside words, as 250.10 beside V58, or if they are long or lookalikes.
bool are_codes(const Table& table, const Column& column);
bool are_codes(const std::vector<std::string>& names);

bool is_na(std::string_view cell);

// Whether the cells hold NA among values of its own form, such as EU and AS, or among
// the other regions of a business.
bool is_na_a_code(const Cells& cells);

// The position of each name, by its identity.
using Positions = std::unordered_map<std::uint64_t, Index>;
Positions positions_of(const std::vector<std::string>& names, Spelling spelling);

// Finds a name among these: as it is written, or else in another spelling.
class NameIndex {
 public:
  NameIndex(const std::vector<std::string>& names, bool match_case);
  std::optional<Index> find(const std::string& name) const;

 private:
  Spelling spelling_;
  std::unordered_map<std::string, Index> exact_;
  Positions alike_;
};

}  // namespace gradus
