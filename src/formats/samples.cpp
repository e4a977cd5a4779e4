#include "gradus/formats/samples.hpp"

#include "formats/features.hpp"
#include "formats/readers.hpp"
#include "gradus/ops/create.hpp"

namespace gradus {
namespace {

Samples read_samples(const std::string& path, const Schema& schema, const TableOptions& options) {
  const Source source = source_of(path);
  if (source == Source::image || source == Source::images) {
    return read_image_samples(path, schema);
  }
  if (source != Source::table) {
    const Task task = read_whole_task(path, {.schema = schema});
    throw_unless(task.schema.features == schema.features, "its columns are not the model's");
    return {task.test, {}, {"data: the test samples of " + task.name}};
  }
  if (is_npy_file(path) && schema.features.empty()) {
    return {unlabeled(read_sample_array(path, schema.pixels))};
  }
  return make_samples(read_table_for(path, options, schema), schema);
}

}  // namespace

Dataset unlabeled(const Tensor& inputs) {
  return {inputs, zeros({inputs.size(0)}, DType::i64)};
}

Samples make_samples(const Table& table, const Schema& schema) {
  Notes notes = table.notes;
  const std::vector<Variable> variables = match_features(table, schema, notes);
  const Tensor inputs =
      encode(table, variables, schema, arange(table.rows()).to_vector<Index>(), notes);
  Origins origins{"row"};
  for (const Index number : table.row_numbers) {
    origins.names.push_back(to_text(number));
  }
  return {unlabeled(inputs), origins, notes};
}

Samples load_samples(const std::string& name_or_path, const Schema& schema,
                     const TableOptions& options) try {
  return read_samples(name_or_path, schema, options);
} catch (const std::runtime_error& error) {
  throw_error("the data '", name_or_path, "': ", error.what());
}

}  // namespace gradus
