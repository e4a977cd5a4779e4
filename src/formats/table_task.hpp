#pragma once

#include <span>

#include "gradus/formats/task.hpp"

namespace gradus {

// Keeps a table, so that tasks can be made of it with any validation rows and any coding.
class TableTasks {
 public:
  TableTasks(Table table, DataOptions options)
      : table_(std::move(table)), options_(std::move(options)) {}

  // The first call also reads the test table, if the options name one.
  Task make(const Preparation& preparation);

 private:
  Table table_;
  DataOptions options_;
  std::optional<Table> test_;
};

Origins origins_of(const Table& table, std::span<const Index> rows);

}  // namespace gradus
