#include "formats/matching.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "formats/codes.hpp"
#include "formats/message_text.hpp"

namespace gradus {
namespace {

// Null for each of these names from the schema that the table has no column for.
std::vector<const Column*> find_columns(const Table& table, const Schema& schema,
                                        const std::vector<std::string>& names) {
  if (table.has_header && schema.named) {
    return table.find_each(names);
  }
  const std::vector<std::string> inputs = input_columns(schema);
  const std::vector<std::string>& order =
      table.columns.size() == schema.columns.size() ? schema.columns : inputs;
  throw_unless(table.columns.size() == order.size(), "it has ",
               counted(std::ssize(table.columns), "column"),
               ". With no names to match, it needs the model's ", inputs.size(), " inputs, or all ",
               schema.columns.size(), " columns of the training table");
  std::unordered_map<std::string, const Column*> by_name;
  for (std::size_t i = 0; i < order.size(); ++i) {
    by_name[order[i]] = &table.columns[i];
  }
  std::vector<const Column*> found(names.size());
  std::transform(names.begin(), names.end(), found.begin(),
                 [&](const std::string& name) { return by_name[name]; });
  return found;
}

Reading categories_reading(const std::vector<std::string>& names, Spelling spelling) {
  return {ColumnKind::categories, spelling, std::any_of(names.begin(), names.end(), is_na)};
}

Reading reading_of(const Feature& feature, const Schema& schema) {
  if (feature.is_text()) {
    return categories_reading(feature.categories, {schema.match_case, feature.codes});
  }
  if (!feature.words.empty()) {
    return {ColumnKind::sentences};
  }
  return {.kind = feature.date_part.empty() ? ColumnKind::numbers : ColumnKind::dates,
          .day_first = feature.day_first};
}

void check_column(const Table& table, const Column& column, const Feature& feature,
                  ColumnKind kind) {
  throw_unless(kind != ColumnKind::numbers || column.unit.empty() || column.unit == feature.unit,
               "the column ", shown(column.name), " is in ", shown(column.unit),
               ", but the model's numbers had ",
               feature.unit.empty() ? "no unit" : shown(feature.unit));
  const bool needs_cells = kind == ColumnKind::dates || kind == ColumnKind::sentences;
  throw_unless(!needs_cells || column.cells.size() == table.rows(), "the model needs text in ",
               shown(feature.name), ", which an array cannot hold");
}

}  // namespace

std::vector<std::string> input_columns(const Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.features.size());
  for (const Feature& feature : schema.features) {
    names.push_back(feature.name);
  }
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Variables match_features(const Table& table, const Schema& schema, Notes& notes) {
  throw_unless(!schema.features.empty(), "it is a table, but the model takes samples of ",
               schema.sample_shape);
  const std::vector<std::string> names = input_columns(schema);
  const std::vector<const Column*> columns = find_columns(table, schema, names);
  std::vector<std::string> lacking;
  std::set<const Column*> taken;  // "x" must not stand in for "X" as well
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == nullptr || !taken.insert(columns[i]).second) {
      lacking.push_back(shown(names[i]));
    }
  }
  throw_unless(lacking.empty(), "the model needs ", short_list(lacking), ", but the columns are ",
               column_names(table));

  Variables variables;
  std::size_t position = 0;
  for (const Feature& feature : schema.features) {
    position += feature.name == names[position] ? 0 : 1;
    const Column& column = *columns[position];
    const Reading reading = reading_of(feature, schema);
    check_column(table, column, feature, reading.kind);
    const bool is_shared = !variables.empty() && &variables.back()->column() == &column &&
                           variables.back()->kind() == reading.kind;
    variables.push_back(is_shared ? variables.back()
                                  : std::make_shared<Variable>(table, column, reading));
  }
  if (table.has_header != schema.named) {
    notes.emplace_back("columns: matched by position, since only one of the tables has a header");
  }
  return variables;
}

const Column* find_target(const Table& table, const Schema& schema) {
  return schema.features.empty() ? nullptr : find_columns(table, schema, {schema.target})[0];
}

Reading target_reading(const Schema& schema) {
  const std::vector<std::string>& names = schema.class_names;
  return schema.is_regression() ? Reading()
                                : categories_reading(names, {schema.match_case, are_codes(names)});
}

}  // namespace gradus
