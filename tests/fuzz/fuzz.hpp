#pragma once

#include <string>
#include <vector>

#include "gradus/runtime/error.hpp"
#include "support/scratch.hpp"

// A target is a file that defines the first two functions. driver.cpp joins it to libFuzzer.
namespace gradus::fuzz {

// Valid inputs, to start from.
std::vector<std::string> seeds();

// May refuse the input with an Error. Any other exception, a sanitiser's report, or passing
// run.py's limits on time and memory is a finding.
void parse(const std::string& input);

// For what must be true of any input that was accepted.
void expect(bool condition, const char* claim);

// Where a reader takes a path.
const testing::ScratchFolder& scratch();

// Several texts or files in one input. Parts that the input lacks are empty.
std::string join_parts(const std::vector<std::string>& parts);
std::vector<std::string> split_parts(const std::string& input, std::size_t count);

// A safetensors file begins with its header's length, which would spoil every insertion. So an
// input holds the header and the data as two parts. It has no checksum, which would spoil the rest.
std::string safetensors_to_input(const std::string& file);
std::string input_to_safetensors(const std::string& input);

std::string gzipped(const std::string& bytes);

}  // namespace gradus::fuzz
