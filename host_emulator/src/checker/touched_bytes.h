// The bytes of one memory that very many small accesses touch, in any order.
#pragma once

#include <memory>

#include "checker/marks.h"

namespace catemu {

class TouchedBytes {
public:
    struct Scatter {
        Box hull;
        int64_t bytes;
        std::shared_ptr<const Marks> untouched;
    };

    void add(int64_t offset, int64_t bytes, int64_t memoryBytes) {
        if (!mappedBytes) {
            addRun(offset, bytes, memoryBytes);
        } else if (bytes <= 64) {
            untouched.put(offset, bytes, 0);
        } else {
            untouched.assign({offset, bytes}, false);
        }
    }
    // Once there is one, clearing a bit here adds its byte.
    uint64_t* map() { return untouched.data(); }
    // Leaves it empty, if it is in very many pieces.
    std::optional<Scatter> takeScatter();
    Boxes boxes(); // leaves it empty

private:
    void addRun(int64_t offset, int64_t bytes, int64_t memoryBytes);

    Footprint runs; // until they are so many that a map of the whole memory costs less than sorting them
    int64_t runCount = 0, mappedBytes = 0;
    Marks untouched;
};

} // namespace catemu
