#include "kernels/convert.hpp"

namespace gradus::kernels {

template <class To>
template <class From>
template <Isa>
void ConvertTo<To>::Job<From>::run() const {
  // GCC does not vectorise loops over bool, so they go over its bytes.
  using Read = std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From>;
  using Written = std::conditional_t<std::is_same_v<To, bool>, std::uint8_t, To>;
  const auto loop = [size = count, in = reinterpret_cast<const Read*>(from),
                     out = reinterpret_cast<Written*>(to)](Index stride) {
#pragma omp simd
    for (Index i = 0; i < size; ++i) {
      out[i] = converted<To>(in[i * stride]);
    }
  };
  if (step == 0) {
    loop(0);
  } else if (step < 0) {
    loop(-1);
  } else {
    loop(1);
  }
}

#define GRADUS_EMIT_CONVERSIONS(To)              \
  GRADUS_EMIT(ConvertTo<To>::Job, bool);         \
  GRADUS_EMIT(ConvertTo<To>::Job, std::uint8_t); \
  GRADUS_EMIT(ConvertTo<To>::Job, Index);        \
  GRADUS_EMIT_FOR_FLOATS(ConvertTo<To>::Job)

GRADUS_EMIT_CONVERSIONS(bool);
GRADUS_EMIT_CONVERSIONS(std::uint8_t);
GRADUS_EMIT_CONVERSIONS(Index);
GRADUS_EMIT_CONVERSIONS(float);
GRADUS_EMIT_CONVERSIONS(double);

}  // namespace gradus::kernels
