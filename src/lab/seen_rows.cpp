// The text holds the gaps between the sorted keys, in base 32 with the lowest digit first. A gap's
// last digit is from an alphabet of its own, so no separator is needed.
#include "gradus/lab/seen_rows.hpp"

#include <algorithm>

namespace gradus::lab {
namespace {

constexpr int key_bits = 40;
constexpr std::size_t most_keys = 5'000'000;  // so that the record fits in a file's header

constexpr int digit_bits = 5;
constexpr std::uint64_t base = 1 << digit_bits;
constexpr std::string_view digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef"
    "ghijklmnopqrstuvwxyz0123456789+/";
constexpr char incomplete_mark = '?';

std::uint64_t key_of(std::uint64_t hash) {
  return hash >> (64 - key_bits);
}

}  // namespace

SeenRows SeenRows::unknown() {
  SeenRows rows;
  rows.is_complete_ = false;
  return rows;
}

bool SeenRows::contains(std::uint64_t input_hash) const {
  return std::binary_search(keys_.begin(), keys_.end(), key_of(input_hash));
}

void SeenRows::add(const Dataset& data) {
  for (const std::uint64_t hash : data.input_hashes()) {
    keys_.push_back(key_of(hash));
  }
  std::sort(keys_.begin(), keys_.end());
  keys_.erase(std::unique(keys_.begin(), keys_.end()), keys_.end());
  if (keys_.size() > most_keys) {
    keys_.resize(most_keys);
    is_complete_ = false;
  }
}

std::string SeenRows::to_text() const {
  std::string text(is_complete_ ? 0 : 1, incomplete_mark);
  std::uint64_t previous = 0;
  for (const std::uint64_t key : keys_) {
    std::uint64_t gap = key - previous;
    for (; gap >= base; gap /= base) {
      text += digits[gap % base];
    }
    text += digits[base + gap];
    previous = key;
  }
  return text;
}

SeenRows SeenRows::from_text(std::string_view text) {
  SeenRows rows;
  rows.is_complete_ = !text.starts_with(incomplete_mark);
  std::uint64_t key = 0;
  int shift = 0;
  for (const char letter : text.substr(rows.is_complete_ ? 0 : 1)) {
    const std::size_t digit = digits.find(letter);
    throw_unless(digit != std::string_view::npos && shift < key_bits && key >> key_bits == 0,
                 "the record of its training rows is not valid");
    key += (digit % base) << shift;
    shift += digit_bits;
    if (digit >= base) {
      rows.keys_.push_back(key);
      shift = 0;
    }
  }
  return rows;
}

}  // namespace gradus::lab
