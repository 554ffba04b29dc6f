// One on-chip memory or one GM allocation: its bytes, which of them are undefined, and who has touched them.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "checker/early_reads.h"
#include "checker/marks.h"

namespace catemu {

const char* nameOf(Space space);
const char* nameOf(Pipe pipe);
const char* nameOf(Type type);

inline int widthOf(Type type) {
    static constexpr int widths[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 1};
    return widths[static_cast<int>(type)];
}

// Fresh memory repeats these two bytes: a NaN in float16, bfloat16 and float32, and a rare integer.
constexpr uint8_t poisonAt(int64_t offset) { return offset & 1 ? 0xff : 0xa5; }

constexpr int64_t cacheLineBytes = 64, linesPerPage = 64;

// The last scalar store to a line of GM.
struct StoredLine {
    std::shared_ptr<const Visit> store;
    uint64_t bytes = 0; // a bit for each that its core has stored
    bool dirty = false;
};

// The top of UB, once an instruction has used it for itself.
struct Reserved {
    Box box;
    const char* user;
    Stack site;
    Marks wasUndefined;
};

class Memory {
public:
    // On chip. The bytes are poisoned as they come into use.
    Memory(Space space, int64_t size, const char* name = nullptr);
    // In GM. `extent` includes the padding that the allocator leaves after `size` bytes.
    Memory(std::string name, uint8_t* data, int64_t size, int64_t extent);
    ~Memory();

    // Cores on several threads share GM. Hold this around any use of its marks or history.
    std::unique_lock<std::mutex> lock() {
        return space == Space::GM ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
    }

    void poisonUpTo(int64_t end) {
        if (end > poisoned) {
            poisonMore(end);
        }
    }
    std::string describe(const Box& bytes) const;

    bool anyUndefined(const Box& box);
    void define(const Box& box);
    // After undefined bytes were stored in `box` of GM. Poisons them and remembers the instruction.
    void noteUndefinedStore(const Box& box, const char* instruction, const Stack& site);
    // Reports undefined bytes in `box` of GM, which `reader` is about to use. Those that it may pass over are a
    // warning.
    enum class MayPassOver { Nothing, Padding, Anything };
    void requireDefined(const Box& box, const std::string& reader, const std::optional<Stack>& site,
                        MayPassOver unused = MayPassOver::Nothing);
    // Warns if kernels store one floating-point type here, and a defined element of `box` is NaN.
    void expectNumbers(const Box& box, const Stack& site) const;

    const Space space;
    const std::string name;
    uint8_t* data;
    const int64_t size, extent;
    int64_t address = 0;                   // in GM, the same in every run
    bool isArgument = false;               // an array of a Python call
    std::atomic<unsigned> storedTypes = 0; // a bit for each Type
    Marks undefined;
    History history;
    std::unique_ptr<EarlyReads> earlyReads;                              // in GM
    std::map<int64_t, std::array<StoredLine, linesPerPage>> cachedLines; // by page
    std::map<int64_t, uint8_t> undefinedBits; // of the bytes that Compare has written, where only some are
    std::optional<Reserved> reserved;
    std::optional<Stack> freedAt;

private:
    struct UndefinedStore {
        Box box;
        const char* instruction;
        Stack site;
        bool isPadding;
    };

    void poisonMore(int64_t end);
    bool onlyEndsAreUnwritten(const Box& box) const;
    void noticeRawStores(const Box& box);

    std::unique_ptr<uint8_t[]> storage;
    std::mutex mutex;
    int64_t poisoned = 0;
    std::atomic<int64_t> definedPrefix = 0; // spares inputs every look at their marks
    std::vector<UndefinedStore> undefinedStores;
};

} // namespace catemu
