#pragma once

#include <string>
#include <vector>

namespace gradus {

/// The instruction sets that the kernels are compiled for. The baseline is SSE2 or NEON.
enum class Isa { baseline, avx2, avx512 };

std::string to_text(Isa isa);

/// Those that this processor runs, up to the cap in the environment variable GRADUS_ISA.
std::vector<Isa> available_isas();

/// The one in use: the last available one, unless `set_isa` chose another.
Isa active_isa();
void set_isa(Isa isa);

}  // namespace gradus
