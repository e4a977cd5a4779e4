#include "gradus/formats/task.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <numbers>
#include <set>

#include "formats/codes.hpp"
#include "formats/readers.hpp"
#include "formats/table_task.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus {

struct TaskSource {
  Task as_made;  // to tell whether the caller has changed it since
  bool is_table;
  Coding coding;
  std::function<Task(const Preparation&)> make;
};

namespace {

Task load_fashion_mnist() {
  const char* setting = std::getenv("GRADUS_DATA");
  const fs::path folder = fs::path(setting != nullptr ? setting : GRADUS_DATA) / "fashion-mnist";
  std::error_code error;
  throw_unless(
      fs::is_directory(folder, error), "Fashion-MNIST is not in ", folder.string(),
      ". On Debian or Ubuntu, run 'apt install dataset-fashion-mnist'. Elsewhere, "
      "use './run build', or download the four .gz files from "
      "https://github.com/zalandoresearch/fashion-mnist and give their folder as the data");
  Task task = read_array_folder(folder);
  task.schema.class_names = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
                             "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
  return task;
}

Dataset draw_spirals(Index count, Index arms, RandomStream stream) {
  constexpr double turns = 1;
  constexpr double noise = 0.02;
  std::vector<float> points;
  std::vector<Index> labels;
  for (Index i = 0; i < count; ++i) {
    const RandomStream draws = stream.branch(i);
    const double radius = 0.1 + 0.9 * draws.uniform(0);
    const double angle =
        2 * std::numbers::pi *
        (turns * radius + static_cast<double>(i % arms) / static_cast<double>(arms));
    points.push_back(static_cast<float>(radius * std::cos(angle) + noise * draws.normal(1)));
    points.push_back(static_cast<float>(radius * std::sin(angle) + noise * draws.normal(2)));
    labels.push_back(i % arms);
  }
  return {tensor(points, {count, 2}), tensor(labels)};
}

Task make_spirals() {
  const Schema schema{.class_names = {"0", "1", "2"},
                      .features = {{"x"}, {"y"}},
                      .target = "arm",
                      .columns = {"x", "y", "arm"}};
  return {"", draw_spirals(3000, 3, {1}), draw_spirals(900, 3, {2}), schema};
}

struct NamedTask {
  const char* name;
  const char* summary;
  Task (*load)();
};

constexpr std::array named_tasks{
    NamedTask{"fashion-mnist",
              "70,000 pictures of clothes, 28x28, in 10 classes (Zalando Research)",
              load_fashion_mnist},
    NamedTask{"spirals", "3,900 generated points on three spiral arms", make_spirals},
};

// An option that the data has no use for is a misunderstanding, which must not pass in silence.
void refuse_unused(const DataOptions& options, Source source) {
  const auto check = [](bool given, bool usable, const char* option, const char* users) {
    throw_unless(!given || usable, option, " is for ", users, " only");
  };
  const bool is_table = source == Source::table;
  check(!options.target.empty(), is_table || source == Source::cifar, "--target", "tables");
  check(options.kind == TaskKind::regression, is_table, "--task regression", "tables");
  check(!options.ignore.empty(), is_table, "--ignore", "tables");
  check(!options.keep.empty(), is_table, "--keep", "tables");
  check(!options.categorical.empty(), is_table, "--categorical", "tables");
  check(!options.split_by.empty(), is_table, "--split-by", "tables");
  check(options.size.has_value(), source == Source::images, "--size", "folders of images");
  check(!options.test.empty(), is_table || source == Source::images, "--test",
        "tables and folders of images");
}

Task read_samples_task(const std::string& path, const DataOptions& options, Coding coding) {
  switch (source_of(path)) {
    case Source::named:
      return find_by_name(named_tasks, path, "data").load();
    case Source::images:
      return read_image_folder(path, options, coding);
    case Source::cifar:
      return read_cifar_folder(path, options.target);
    case Source::arrays:
      return read_array_folder(path, options.schema, coding);
    default:
      throw_error("one image is not enough to train on. ", image_layout_help);
  }
}

// A trained model's last layer still serves if it knows every class of the task.
void keep_class_order(Task& task, const Schema& trained) {
  const NameIndex known(trained.class_names, trained.match_case);
  std::vector<Index> new_labels;
  for (const std::string& name : task.schema.class_names) {
    const std::optional<Index> label = known.find(name);
    if (!label) {
      return;
    }
    new_labels.push_back(*label);
  }
  const bool merges = std::set(new_labels.begin(), new_labels.end()).size() < new_labels.size();
  if (new_labels.empty() || merges || task.schema.class_names == trained.class_names) {
    return;
  }
  task.schema.class_names = trained.class_names;
  task.train = task.train.relabeled(new_labels);
  task.test = task.test.relabeled(new_labels);
  if (task.validation) {
    task.validation = task.validation->relabeled(new_labels);
  }
}

// The task that `read` gives at first, with the means to make it again.
Task task_with_source(bool is_table, const DataOptions& options,
                      const std::function<Task(const Preparation&)>& read) {
  const auto make = [read, trained = options.schema](const Preparation& preparation) {
    Task task = read(preparation);
    task.schema.sample_shape = task.train.sample_shape();
    task.schema.pixels = task.train.has_pixels();
    if (trained) {
      keep_class_order(task, *trained);
    }
    return task;
  };
  Task task = make({.coding = options.coding});
  task.source = std::make_shared<TaskSource>(TaskSource{task, is_table, options.coding, make});
  return task;
}

bool is_as_made(const Task& task) {
  const Task* made = task.source ? &task.source->as_made : nullptr;
  return made != nullptr && task.train.is_copy_of(made->train) &&
         task.test.is_copy_of(made->test) &&
         task.validation.has_value() == made->validation.has_value() && task.schema == made->schema;
}

// "iris" for "data/iris.csv.gz".
std::string short_name(const std::string& path) {
  if (source_of(path) == Source::named) {
    return path;
  }
  const fs::path whole = fs::canonical(path);
  if (fs::is_directory(whole)) {
    return whole.filename();
  }
  return (whole.extension() == ".gz" ? whole.stem() : whole).stem();
}

}  // namespace

Origins Origins::subset(std::span<const Index> positions) const {
  Origins part{kind};
  for (const Index position : positions) {
    part.names.push_back((*this)[position]);
  }
  return part;
}

Source source_of(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const NamedTask& task : named_tasks) {
    if (name_or_path == task.name) {
      return Source::named;
    }
    names.emplace_back(task.name);
  }
  std::error_code error;
  const fs::file_status status = fs::status(name_or_path, error);
  throw_unless(fs::exists(status), error.message(), ". Give a table, a folder, or one of ",
               join_text(names));
  if (!fs::is_directory(status)) {
    return is_image_file(name_or_path) ? Source::image : Source::table;
  }
  if (holds_cifar(name_or_path)) {
    return Source::cifar;
  }
  return holds_arrays(name_or_path) ? Source::arrays : Source::images;
}

Task make_task(Table table, const DataOptions& options) {
  const auto tasks = std::make_shared<TableTasks>(std::move(table), options);
  return task_with_source(true, options,
                          [=](const Preparation& preparation) { return tasks->make(preparation); });
}

Task read_whole_task(const std::string& name_or_path, const DataOptions& options) {
  const Source source = source_of(name_or_path);
  refuse_unused(options, source);
  const auto read_samples = [=](const Preparation& preparation) {
    return read_samples_task(name_or_path, options, preparation.coding);
  };
  Task task = source == Source::table
                  ? make_task(read_table_for(name_or_path, options.table, options.schema), options)
                  : task_with_source(false, options, read_samples);
  task.name = short_name(name_or_path);
  return task;
}

bool can_code_anew(const Task& task) {
  return is_as_made(task) && task.source->is_table;
}

Task prepare(const Task& task, const Preparation& preparation) {
  const bool is_table = can_code_anew(task);
  const bool differs = is_as_made(task) && (preparation.coding != task.source->coding ||
                                            (is_table && preparation.validation > 0));
  Task prepared = differs ? task.source->make(preparation) : task;
  prepared.name = task.name;
  if (preparation.validation > 0 && !(is_table && prepared.validation)) {
    const Split split =
        hold_out(prepared.train, preparation.validation, repeats_for(preparation.coding));
    prepared.train = split.kept;
    prepared.validation = split.held_out;
  }
  return prepared;
}

Task load_task(const std::string& name_or_path, const DataOptions& options) try {
  return read_whole_task(name_or_path, options);
} catch (const std::runtime_error& error) {
  throw_error("the data '", name_or_path, "': ", error.what());
}

std::vector<std::vector<std::string>> task_help() {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(named_tasks.size());
  for (const NamedTask& task : named_tasks) {
    rows.push_back({task.name, task.summary});
  }
  return rows;
}

}  // namespace gradus
