#include "io/checksum.hpp"

#include "gradus/runtime/random.hpp"

namespace gradus::io {
namespace {

constexpr Index block_bytes = Index{256} * 1024;

// Four words are mixed side by side, so that no multiplication waits for the one before.
using Lanes = std::array<std::uint64_t, 4>;
constexpr Index stripe_bytes = sizeof(Lanes);

// Each step can be undone, so a change to one word always changes the result.
std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U;  // 2^64 over the golden ratio
  return std::rotl(state + word * odd, 31) * odd;
}

// The hash of the bytes, after those that gave `before`.
std::uint64_t hash_bytes(std::uint64_t before, const void* bytes, Index size) {
  Lanes lanes{};
  const auto mix_stripe = [&](const std::byte* stripe) {
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word = 0;
      std::memcpy(&word, stripe, sizeof(word));
      lane = mix(lane, word);
      stripe += sizeof(word);
    }
  };
  const auto* first = static_cast<const std::byte*>(bytes);
  const Index whole = size - size % stripe_bytes;
  for (Index at = 0; at < whole; at += stripe_bytes) {
    mix_stripe(first + at);
  }
  std::array<std::byte, stripe_bytes> rest{};
  std::copy(first + whole, first + size, rest.begin());
  mix_stripe(rest.data());

  std::uint64_t hash = before;
  for (const std::uint64_t lane : lanes) {
    hash = mix(hash, lane);
  }
  return RandomStream{hash}.bits(size);
}

std::uint64_t hash_text(std::uint64_t before, std::string_view text) {
  return hash_bytes(before, text.data(), std::ssize(text));
}

}  // namespace

Checksum::Checksum(const Metadata& metadata) {
  for (const auto& [key, value] : metadata) {
    sum_ += hash_text(hash_text(0, key), value);
  }
}

void Checksum::add_tensor(const Entry& entry, std::byte* values, const Transfer& transfer) {
  std::uint64_t hash = hash_text(hash_text(0, entry.name), entry.type->name);
  hash = hash_bytes(hash, entry.shape.begin(), entry.shape.size() * Index{sizeof(Index)});
  for (Index left = entry.end - entry.begin; left > 0; left -= block_bytes) {
    const Index size = std::min(left, block_bytes);
    transfer(values, size);
    hash = hash_bytes(hash, values, size);
    values += size;
  }
  sum_ += hash;
}

std::string Checksum::text() const {
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) {
    digits += "0123456789abcdef"[(sum_ >> shift) % 16];
  }
  return digits;
}

}  // namespace gradus::io
