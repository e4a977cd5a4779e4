#include "formats/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "formats/message_text.hpp"
#include "formats/readers.hpp"
#include "formats/words.hpp"
#include "gradus/runtime/options.hpp"
#include "gradus/runtime/parallel.hpp"

namespace gradus {
namespace {

constexpr Spelling as_written{.match_case = true, .codes = true};

constexpr double most_deviations_beyond = 6;
constexpr double most_stretch = 4;

// 0 below the bin, 1 above it, and a straight line between.
double ramp(const Feature& feature, Index bin, double number) {
  const double low = feature.edges[bin];
  return std::clamp((number - low) / (feature.edges[bin + 1] - low), 0.0, 1.0);
}

}  // namespace

// With a ramp for each bin, even one linear layer can give each stretch of values its own slope, so
// steps and long tails are easy to learn (Gorishniy, Rubachev and Babenko, 2022). Together the
// ramps vary about as much as the scaled value does, however many they are.
void encode_number(const Feature& feature, double number, float* inputs) {
  if (std::isnan(number)) {  // the mean, which is all zeros
    inputs[feature.width() - 1] = feature.marks_missing ? 1 : 0;
    return;
  }
  if (feature.edges.empty()) {
    inputs[0] = static_cast<float>(feature.scale.apply(number));
    return;
  }
  // All the inputs are 0 at the mean. Beyond the training values they stretch from there, so that
  // the trend goes on. That has a limit, or one wild cell would give a wild prediction.
  const auto [mean, deviation] = feature.scale;
  const double within = std::clamp(number, feature.edges.front(), feature.edges.back());
  const double beyond = std::min(std::abs(number - within), most_deviations_beyond * deviation);
  const double stretch =
      beyond > 0 ? std::min(1 + beyond / std::abs(within - mean), most_stretch) : 1;

  inputs[0] = static_cast<float>(stretch * feature.scale.apply(within));
  const Index bins = feature.bins();
  const double gain = bins > 0 ? 2 * stretch / std::sqrt(bins) : 0;
  for (Index bin = 0; bin < bins; ++bin) {
    inputs[1 + bin] =
        static_cast<float>(gain * (ramp(feature, bin, within) - ramp(feature, bin, mean)));
  }
}

Encoder::Encoder(const Table& table, const Variables& variables, const Schema& schema)
    : table_(table) {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Feature& feature = schema.features[i];
    Part part{feature, variables[i]};
    if (part.variable->kind() == ColumnKind::dates) {
      part.date_part = &find_by_name(date_parts, feature.date_part, "part of a date");
    }
    part.slots = feature.words.empty()
                     ? positions_of(feature.categories, part.variable->reading().spelling)
                     : positions_of(feature.words, as_written);
    parts_.push_back(std::move(part));
    width_ += feature.width();
  }
}

void Encoder::write(const Part& part, Index row, float* inputs, Counts& counts) const {
  const Variable& variable = *part.variable;
  if (!variable.is_text()) {
    const double number = variable.numbers()[row];
    const bool is_missing = std::isnan(number);
    counts.missing += is_missing ? 1 : 0;
    encode_number(part.feature,
                  part.date_part == nullptr || is_missing ? number : part.date_part->of(number),
                  inputs);
    if (!std::isfinite(inputs[0])) {
      throw_error(table_.place(row, variable.column()), ": ", number, " is too large");
    }
    return;
  }
  const bool is_missing = variable.identity(row) == missing_identity;
  counts.missing += is_missing ? 1 : 0;
  if (variable.kind() == ColumnKind::categories) {
    const auto slot = part.slots.find(variable.identity(row));
    const bool is_known = slot != part.slots.end();
    counts.other += is_known || is_missing ? 0 : 1;
    inputs[is_known ? slot->second : part.feature.width() - 1] =
        static_cast<float>(part.feature.scale.apply(1));
  } else if (!is_missing) {
    std::vector<Index> slots;
    for (const std::string& word : words_in(variable.column().cells[row])) {
      if (const auto slot = part.slots.find(identity_of(word, as_written));
          slot != part.slots.end()) {
        slots.push_back(slot->second);
      }
    }
    for (const Index slot : slots) {  // so that a long text weighs no more than a short one
      inputs[slot] = static_cast<float>(1 / std::sqrt(slots.size()));
    }
  }
}

Tensor Encoder::encode(RowList rows) {
  const Index count = std::ssize(rows);
  throw_unless(count * width_ * byte_size(DType::f32) <= most_input_bytes, "its ", count,
               " rows of ", width_, " inputs would take more than the limit of ",
               most_input_bytes >> 30, " GiB; --ignore some columns");
  const Array inputs = Array::empty({count, width_}, DType::f32);
  std::mutex mutex;
  parallel_chunks(count, rows_per_task, width_, [&](Index first, Index size) {
    float* block = inputs.data<float>() + first * width_;
    std::fill_n(block, size * width_, 0);
    for (Part& part : parts_) {
      Counts counts;
      for (Index i = 0; i < size; ++i) {
        write(part, rows[first + i], block + i * width_, counts);
      }
      block += part.feature.width();
      const std::lock_guard lock(mutex);
      part.counts.missing += counts.missing;
      part.counts.other += counts.other;
    }
  });
  return inputs;
}

void Encoder::add_notes(Notes& notes) const {
  const auto note = [&](const char* heading, Index Counts::*kind) {
    std::vector<std::string> items;
    for (const Part& part : parts_) {
      if (part.counts.*kind > 0) {
        items.push_back(concat_text(part.counts.*kind, " in ", shown(part.feature.name)));
      }
    }
    items.erase(std::unique(items.begin(), items.end()), items.end());  // the parts of a date
    if (!items.empty()) {
      notes.push_back(heading + short_list(items));
    }
  };
  note("missing values imputed: ", &Counts::missing);
  note("rare or unseen categories: ", &Counts::other);
}

}  // namespace gradus
