#include "gradus/formats/task.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>

#include "gradus/formats/idx.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/runtime/options.hpp"

namespace gradus {
namespace {

namespace fs = std::filesystem;

Task load_fashion_mnist() {
  const char* setting = std::getenv("GRADUS_DATA");
  const fs::path folder =
      fs::path(setting != nullptr ? setting : "/usr/share/datasets") / "fashion-mnist";
  std::error_code error;
  throw_unless(fs::is_directory(folder, error), "Fashion-MNIST is not in ", folder.string(),
               ". On Debian or Ubuntu, run 'apt install dataset-fashion-mnist'. Elsewhere, "
               "download the four .gz files from https://github.com/zalandoresearch/fashion-mnist "
               "and give their folder as the data");
  Task task = read_idx_folder(folder);
  task.class_names = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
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
  return {"spirals", draw_spirals(3000, 3, {1}), draw_spirals(900, 3, {2}), {"0", "1", "2"}};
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

}  // namespace

Task load_task(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (const NamedTask& task : named_tasks) {
    if (name_or_path == task.name) {
      return task.load();
    }
    names.emplace_back(task.name);
  }
  std::error_code error;
  const fs::file_status status = fs::status(name_or_path, error);
  throw_unless(fs::exists(status), "cannot read the data '", name_or_path, "': ", error.message(),
               ". Give a folder of IDX files, or one of ", join_text(names));
  throw_unless(fs::is_directory(status), "cannot read the data '", name_or_path,
               "': give the folder that holds the IDX files, not a file");
  return read_idx_folder(name_or_path);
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
