// Folders of pictures, one for each class.
#include <algorithm>

#include "formats/cell_text.hpp"
#include "formats/codes.hpp"
#include "formats/gallery.hpp"
#include "formats/message_text.hpp"
#include "gradus/ops/create.hpp"
#include "gradus/train/prepare.hpp"

namespace gradus {
namespace {

struct Parts {
  fs::path train, validation, test;
};

Parts find_parts(const fs::path& folder, Notes& notes) {
  Parts parts;
  std::vector<std::string> others;
  for (const fs::path& subfolder : subfolders(folder)) {
    const std::string name = subfolder.filename();
    fs::path* part = is_one_of(name, {"train", "training"})            ? &parts.train
                     : is_one_of(name, {"val", "valid", "validation"}) ? &parts.validation
                     : is_one_of(name, {"test", "testing"})            ? &parts.test
                                                                       : nullptr;
    if (part != nullptr && part->empty()) {
      *part = subfolder;
    } else {
      others.push_back(shown(name));
    }
  }
  // Beside "car" and "ship", a "train" with no folders in it is a class.
  if (parts.train.empty() ||
      (subfolders(parts.train).empty() && (!others.empty() || parts.test.empty()))) {
    return {folder};
  }
  if (!others.empty()) {
    notes.push_back("skipped folders: " + short_list(others));
  }
  return parts;
}

std::vector<std::string> class_names_of(const Pictures& pictures) {
  std::vector<std::string> names;
  for (const Picture& picture : pictures) {
    if (names.empty() || names.back() != picture.class_name) {
      names.push_back(picture.class_name);
    }
  }
  return names;
}

Tensor labels_of(const Pictures& pictures, const std::vector<std::string>& class_names) {
  const NameIndex known(class_names, false);
  std::vector<Index> labels;
  for (const Picture& picture : pictures) {
    const std::optional<Index> label = known.find(picture.class_name);
    if (!label) {
      throw_error(shown(picture.path), " is of the class ", shown(picture.class_name),
                  ", which has no training images");
    }
    labels.push_back(*label);
  }
  return tensor(labels);
}

void check_classes(const Pictures& pictures) {
  const std::vector<std::string> names = class_names_of(pictures);
  throw_unless(
      names.size() > 1,
      names.empty() ? "it has no folders of images" : "it has only one class, " + shown(names[0]),
      ". ", image_layout_help);
}

// The shape that a trained model needs its images in; an error if it takes none.
Shape image_shape_of(const Schema& schema) {
  throw_unless(schema.pixels && schema.sample_shape.size() == 3,
               "the model was not trained on pictures, so it needs a ",
               schema.features.empty() ? "NumPy array" : "table");
  return schema.sample_shape;
}

}  // namespace

Task read_image_folder(const fs::path& folder, const DataOptions& options, Coding coding) {
  Notes notes;
  const Parts parts = find_parts(folder, notes);
  Gallery gallery(folder);
  const auto list = [&](const fs::path& part) {
    Pictures pictures = part.empty() ? Pictures() : gallery.list_classes(part);
    if (pictures.empty() && !part.empty() && part != parts.train) {
      throw_unless(part != options.test, "--test has no folders of images. ", image_layout_help);
      notes.push_back(concat_text("skipped: ", shown(gallery.name_of(part)), " has no classes"));
    }
    return pictures;
  };
  Pictures train = list(parts.train);
  Pictures validation = list(parts.validation);
  Pictures test = list(options.test.empty() ? parts.test : fs::path(options.test));
  check_classes(train);
  if (test.empty() && !validation.empty()) {
    notes.emplace_back("test images: the validation folder's, since there is no test folder");
    test.swap(validation);
  }

  const std::optional<Schema>& trained = options.schema;
  const bool is_format_1 = coding == Coding::format_1;
  Schema schema{.sample_shape = trained && !options.size
                                    ? image_shape_of(*trained)
                                    : gallery.choose_shape(train, options.size),
                .stb_jpegs = trained ? trained->stb_jpegs : is_format_1};
  if (trained || !is_format_1) {
    schema.pixel_range = trained ? trained->pixel_range : gallery.choose_range(train);
  }
  const Tensor images = gallery.decode(train, schema);
  check_classes(train);
  schema.class_names = class_names_of(train);
  const auto read = [&](Pictures& pictures) {
    const Tensor inputs = gallery.decode(pictures, schema);
    return Dataset(inputs, labels_of(pictures, schema.class_names));
  };
  const Dataset given(images, labels_of(train, schema.class_names));
  Task task{"", given, test.empty() ? given : read(test), schema};
  if (test.empty()) {
    const SplitPositions split = hold_out(given.input_hashes(), given.targets().to_vector<Index>(),
                                          test_share, repeats_for(coding));
    task.train = given.subset(split.kept);
    task.test = given.subset(split.held_out);
    for (const Index position : split.held_out) {
      test.push_back(train[position]);
    }
  }
  if (!validation.empty()) {
    task.validation = read(validation);
  }
  task.test_origins.kind = "file";
  for (const Picture& picture : test) {
    task.test_origins.names.push_back(gallery.name_of(picture.path));
  }
  task.notes = gallery.notes();
  task.notes.insert(task.notes.end(), notes.begin(), notes.end());
  return task;
}

Samples read_image_samples(const fs::path& file_or_folder, const Schema& schema) {
  image_shape_of(schema);  // throws if the model takes no pictures
  Gallery gallery(file_or_folder);
  const bool is_folder = fs::is_directory(file_or_folder);
  Pictures pictures = is_folder ? gallery.list(file_or_folder) : Pictures{{file_or_folder}};
  throw_unless(!pictures.empty(), "it holds no PNG, JPEG or BMP images");
  const Tensor images = gallery.decode(pictures, schema);
  Origins origins{"file"};
  for (const Picture& picture : pictures) {
    origins.names.push_back(picture.path);
  }
  return {unlabeled(images), origins, gallery.notes()};
}

}  // namespace gradus
