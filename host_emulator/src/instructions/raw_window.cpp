#include "instructions/raw_window.h"

#include <emmintrin.h>

namespace catemu {

void Window::open(const uint8_t* data, const Box& bytes, int numberBytes) {
    width = numberBytes;
    const int64_t first = ceilDiv(bytes.offset, width), end = bytes.end() / width;
    if (first < end) {
        firstLine = first * width / 64 * 64;
        flags.assign(roundUp(end - firstLine / width, flagsAtOnce), 0);
        low = data + first * width;
        count = end - first;
        touched = &flags[first - firstLine / width];
    }
}

uint64_t Window::bitsOfFlags(size_t at) const {
    uint64_t bits = 0;
    for (int part = 0; part < flagsAtOnce; part += 16) {
        const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&flags[at + part]));
        bits |= uint64_t(_mm_movemask_epi8(_mm_cmpgt_epi8(some, _mm_setzero_si128()))) << part;
    }
    return bits;
}

uint64_t Window::bytesOf(uint64_t bits) const {
    if (bits == lowBits(64 / width)) {
        return ~uint64_t{0};
    }
    for (int apart = 1; apart < width; apart *= 2) { // each time, a zero goes between every two bits
        bits = (bits | bits << 16) & 0x0000ffff0000ffff;
        bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
        bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
        bits = (bits | bits << 2) & 0x3333333333333333;
        bits = (bits | bits << 1) & 0x5555555555555555;
    }
    return bits * lowBits(width);
}

void Window::release() {
    count = 0;
    if (flags.capacity() > 4096) { // a core has a window for each place in its code
        flags = std::vector<uint8_t>();
    }
}

Box definedAround(const Marks& undefined, const Box& bytes, int64_t offset) {
    int64_t low = offset / 64 * 64, high = low;
    while (low > bytes.offset && !undefined.get(low - 64, 64)) {
        low -= 64;
    }
    while (high < bytes.end() && !undefined.get(high, 64)) {
        high += 64;
    }
    low = std::max(low, bytes.offset);
    return {low, std::min(high, bytes.end()) - low};
}

} // namespace catemu
