// The widest vectors of the processor that runs the emulator.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace catemu {

#ifdef __AVX512BW__
constexpr int hostLanes = 16;
#else
constexpr int hostLanes = 8;
#endif

// Both may lie at any address.
using Floats = float __attribute__((vector_size(4 * hostLanes), aligned(1), may_alias));
using Integers = int32_t __attribute__((vector_size(4 * hostLanes), aligned(1), may_alias));

inline Floats& floatsAt(void* address) { return *static_cast<Floats*>(address); }
inline const Floats& floatsAt(const void* address) { return *static_cast<const Floats*>(address); }

#ifdef __AVX512BW__
inline Floats multiplyAdd(Floats x, Floats y, Floats sum) { return _mm512_fmadd_ps(x, y, sum); }
inline Floats loadHalves(const void* from) { return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i*)from)); }
inline void storeHalves(void* to, Floats values) { _mm256_storeu_si256((__m256i*)to, _mm512_cvtps_ph(values, 0)); }
#else
inline Floats multiplyAdd(Floats x, Floats y, Floats sum) { return _mm256_fmadd_ps(x, y, sum); }
inline Floats loadHalves(const void* from) { return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)from)); }
inline void storeHalves(void* to, Floats values) { _mm_storeu_si128((__m128i*)to, _mm256_cvtps_ph(values, 0)); }
#endif

// Each lane of `x` and `y` holds two 16-bit integers, and both their products are added.
inline Integers multiplyAdd(Integers x, Integers y, Integers sum) {
#if defined(__AVX512VNNI__)
    return Integers(_mm512_dpwssd_epi32(__m512i(sum), __m512i(x), __m512i(y)));
#elif defined(__AVX512BW__)
    return sum + Integers(_mm512_madd_epi16(__m512i(x), __m512i(y)));
#else
    return sum + Integers(_mm256_madd_epi16(__m256i(x), __m256i(y)));
#endif
}

} // namespace catemu
