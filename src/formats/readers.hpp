#pragma once

#include <filesystem>

#include "gradus/formats/samples.hpp"
#include "gradus/train/prepare.hpp"

// The readers behind `load_task` and `load_samples`. Those two add the path to any error.
namespace gradus {

namespace fs = std::filesystem;

constexpr double test_share = 0.2;
constexpr Index most_classes = 100'000;
constexpr Index most_input_bytes = Index{16} << 30;  // of a table once encoded, or of all images

constexpr auto image_layout_help =
    "Give each class a folder of its own:\n"
    "  pets/cat/1.jpg    or    pets/train/cat/1.jpg\n"
    "  pets/dog/2.jpg          pets/train/dog/2.jpg\n"
    "                          pets/test/cat/3.jpg, and likewise val/, if you have them";

// Format 1 took all equal inputs for copies.
constexpr Repeats repeats_for(Coding coding) {
  return coding == Coding::format_1 ? Repeats::copies : Repeats::judged;
}

enum class Source { named, table, image, images, cifar, arrays };

Source source_of(const std::string& name_or_path);

// `load_task`, with errors that leave out the path.
Task read_whole_task(const std::string& name_or_path, const DataOptions& options);

Dataset unlabeled(const Tensor& inputs);

// `read_table`, with errors that leave out the path. A schema helps to tell the header.
Table read_table_for(const std::string& path, TableOptions options,
                     const std::optional<Schema>& schema);

bool is_npy_file(const fs::path& path);
bool holds_arrays(const fs::path& folder);
Task read_array_folder(const fs::path& folder, const std::optional<Schema>& trained = {},
                       Coding coding = Coding::plain);

// Bytes stay bytes, and anything else becomes f32. Images get their channels first. Bytes that are
// all 0 or 1 are no pixels but truth values, and become f32 too, unless the model `takes_pixels`.
Tensor read_sample_array(const fs::path& path, bool takes_pixels);

bool holds_cifar(const fs::path& folder);
Task read_cifar_folder(const fs::path& folder, const std::string& target);

bool is_image_file(const fs::path& path);
Task read_image_folder(const fs::path& folder, const DataOptions& options, Coding coding);
Samples read_image_samples(const fs::path& file_or_folder, const Schema& schema);

}  // namespace gradus
