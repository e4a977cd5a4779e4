#include <zlib.h>

#include <cstdint>
#include <cstring>
#include <iostream>

#include "fuzz/fuzz.hpp"

namespace gradus::fuzz {
namespace {

constexpr std::string_view separator = "\n--\n";

}  // namespace

void expect(bool condition, const char* claim) {
  if (!condition) {
    std::cerr << "it is false that " << claim << '\n';
    std::abort();
  }
}

const testing::ScratchFolder& scratch() {
  static const testing::ScratchFolder folder;
  return folder;
}

std::string join_parts(const std::vector<std::string>& parts) {
  return join_text(parts, separator);
}

std::vector<std::string> split_parts(const std::string& input, std::size_t count) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; parts.size() < count;) {
    const std::size_t end = std::min(input.find(separator, start), input.size());
    parts.push_back(input.substr(start, end - start));
    start = std::min(end + separator.size(), input.size());
  }
  return parts;
}

std::string safetensors_to_input(const std::string& file) {
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), sizeof(length));
  std::string header = file.substr(sizeof(length), length);
  const std::size_t checksum = header.find(R"("gradus.checksum")");
  header.erase(checksum, header.find(',', checksum) + 1 - checksum);
  return join_parts({header, file.substr(sizeof(length) + length)});
}

std::string input_to_safetensors(const std::string& input) {
  const std::vector<std::string> parts = split_parts(input, 2);
  const std::uint64_t length = parts[0].size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + parts[0] + parts[1];
}

std::string gzipped(const std::string& bytes) {
  gzFile file = gzopen(scratch().file("packed").c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return scratch().read("packed");
}

}  // namespace gradus::fuzz

// Checks that each seed is accepted, and writes it to the folder GRADUS_FUZZ_SEEDS if that is set.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* folder = std::getenv("GRADUS_FUZZ_SEEDS");
  int number = 0;
  for (const std::string& seed : gradus::fuzz::seeds()) {
    gradus::fuzz::parse(seed);
    if (folder != nullptr) {
      std::ofstream(gradus::concat_text(folder, "/seed-", ++number), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  gradus::fuzz::parse({data, data + size});
  return 0;
} catch (const gradus::Error&) {
  return 0;
}
