#include "gradus/formats/samples.hpp"

#include <limits>

#include "formats/encoder.hpp"
#include "formats/matching.hpp"
#include "formats/readers.hpp"
#include "formats/table_task.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

using Visit = std::function<void(const Samples&)>;

// Calls `visit` with the positions 0 to `count`, at most `most` at a time.
void for_each_range(Index count, Index most, const std::function<void(RowList)>& visit) {
  throw_unless(most > 0, "visit_samples: a part needs at least one row");
  Index first = 0;
  do {
    const Index size = std::min(most, count - first);
    visit(arange(first, first + size).to_vector<Index>());
    first += size;
  } while (first < count);
}

Notes visit_table(const Table& table, const Schema& schema, Index most, const Visit& visit) {
  Notes notes = table.notes;
  Encoder encoder(table, match_features(table, schema, notes), schema);
  for_each_range(table.rows(), most, [&](RowList rows) {
    visit({unlabeled(encoder.encode(rows)), origins_of(table, rows)});
  });
  encoder.add_notes(notes);
  return notes;
}

// Any data but a table.
Samples read_whole(const std::string& path, Source source, const Schema& schema) {
  if (source == Source::image || source == Source::images) {
    return read_image_samples(path, schema);
  }
  if (source != Source::table) {
    const Task task = read_whole_task(path, {.schema = schema});
    throw_unless(task.schema.features == schema.features, "its columns are not the model's");
    return {task.test, {}, {"data: the test samples of " + task.name}};
  }
  return {unlabeled(read_sample_array(path, schema.pixels))};
}

// The samples that `read` hands over, when it is asked for one part of any size.
Samples in_one_part(const std::function<Notes(Index, const Visit&)>& read) {
  std::optional<Samples> all;
  const Notes notes =
      read(std::numeric_limits<Index>::max(), [&](const Samples& part) { all = part; });
  return {all->data, all->origins, notes};
}

}  // namespace

Dataset unlabeled(const Tensor& inputs) {
  return {inputs, zeros({inputs.size(0)}, DType::i64)};
}

Samples make_samples(const Table& table, const Schema& schema) {
  return in_one_part(
      [&](Index rows, const Visit& visit) { return visit_table(table, schema, rows, visit); });
}

Samples load_samples(const std::string& name_or_path, const Schema& schema,
                     const TableOptions& options) {
  return in_one_part([&](Index rows, const Visit& visit) {
    return visit_samples(name_or_path, schema, options, rows, visit);
  });
}

Notes visit_samples(const std::string& name_or_path, const Schema& schema,
                    const TableOptions& options, Index rows, const Visit& visit) try {
  const Source source = source_of(name_or_path);
  if (source == Source::table && !(is_npy_file(name_or_path) && schema.features.empty())) {
    return visit_table(read_table_for(name_or_path, options, schema), schema, rows, visit);
  }
  const Samples all = read_whole(name_or_path, source, schema);
  for_each_range(all.data.size(), rows, [&](RowList positions) {
    visit({all.data.subset(positions), all.origins.subset(positions)});
  });
  return all.notes;
} catch (const std::runtime_error& error) {
  throw_error("the data '", name_or_path, "': ", error.what());
}

}  // namespace gradus
