#include "machine/memory.h"

#include "checker/report.h"
#include "machine/settings.h"

namespace catemu {

namespace {

// The last cores' memories serve the next ones. Otherwise the C library would hand their pages back, to be zeroed
// again.
class SpareStorage {
public:
    std::unique_ptr<uint8_t[]> take(int64_t size) {
        const std::lock_guard lock(mutex);
        auto found = bySize.extract(size);
        return found ? std::move(found.mapped()) : std::unique_ptr<uint8_t[]>(new uint8_t[size + 512]);
    }
    void keep(int64_t size, std::unique_ptr<uint8_t[]> storage) {
        const std::lock_guard lock(mutex);
        if (bySize.size() < most) {
            bySize.emplace(size, std::move(storage));
        }
    }

private:
    static constexpr size_t most = 64;

    std::mutex mutex;
    std::multimap<int64_t, std::unique_ptr<uint8_t[]>> bySize;
} spareStorage;

} // namespace

const char* nameOf(Space space) {
    const char* names[] = {"L1", "L0A", "L0B", "L0C", "the bias table", "the Fixpipe buffer", "UB", "GM", "no memory"};
    return names[static_cast<int>(space)];
}

const char* nameOf(Pipe pipe) {
    const char* names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL"};
    return names[static_cast<int>(pipe)];
}

const char* nameOf(Type type) {
    const char* names[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",   "int32_t", "uint32_t",
                           "int64_t", "uint64_t", "half",    "bfloat16_t", "float",   "another type"};
    return names[static_cast<int>(type)];
}

Memory::Memory(Space space, int64_t size, const char* name)
    : space(space), name(name ? name : nameOf(space)), size(size), extent(size), undefined(settings.check ? size : 0),
      storage(spareStorage.take(size)) {
    data = reinterpret_cast<uint8_t*>(roundUp(reinterpret_cast<intptr_t>(storage.get()), 512));
}

Memory::Memory(std::string name, uint8_t* data, int64_t size, int64_t extent)
    : space(Space::GM), name(std::move(name)), data(data), size(size), extent(extent),
      undefined(settings.check ? extent : 0), earlyReads(new EarlyReads), poisoned(extent) {
    *mutex.native_handle() = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP; // it is held briefly, so spin before sleeping
}

Memory::~Memory() {
    if (storage && size == capacityOf(space)) { // an instruction's own staging has a size that may never come again
        spareStorage.keep(size, std::move(storage));
    }
}

void Memory::poisonMore(int64_t end) {
    const int64_t target = std::min(roundUp(end, 4096), size);
    std::fill_n(reinterpret_cast<uint16_t*>(data + poisoned), (target - poisoned) / 2, 0xffa5);
    poisoned = target;
}

std::string Memory::describe(const Box& bytes) const {
    const std::string where = format("bytes [%ld, %ld) of %s", bytes.offset, bytes.end(), name.c_str());
    const bool isReserved = reserved && bytes.firstOverlap(reserved->box);
    return isReserved ? where + format(" (in its top 8 KiB, which %s reserves)", reserved->user) : where;
}

// Undefined bytes of GM always hold poison, so one that differs was stored through a raw pointer by code that
// cppyy compiled.
void Memory::noticeRawStores(const Box& box) {
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t word = box.row(row) & ~3; word < box.row(row) + box.bytes; word += 4) {
            const uint64_t marks = undefined.get(word, 4);
            for (int byte = 0; marks && byte < 4; ++byte) {
                if (marks >> byte & 1 && data[word + byte] != poisonAt(byte)) {
                    undefined.put(word, 4, 0);
                }
            }
        }
    }
}

bool Memory::anyUndefined(const Box& box) {
    if (space != Space::GM) {
        return undefined.any(box);
    }
    if (box.empty() || box.normalised().end() <= definedPrefix) {
        return false;
    }
    const auto held = lock();
    if (!undefined.any(box)) {
        return false;
    }
    noticeRawStores(box);
    return undefined.any(box);
}

void Memory::define(const Box& box) {
    const auto held = lock();
    undefined.assign(box, false);
    if (space == Space::GM && box.rows == 1 && box.offset <= definedPrefix) {
        definedPrefix = std::max<int64_t>(definedPrefix, box.end());
    }
}

// Each row is defined into its last block, and the rest of that is as fresh memory was.
bool Memory::onlyEndsAreUnwritten(const Box& box) const {
    for (int64_t row = 0; row < box.rows; ++row) {
        const int64_t start = box.row(row), end = start + box.bytes;
        int64_t rest = end;
        while (rest > start && undefined.get(rest - 1, 1) && data[rest - 1] == poisonAt(rest - 1 - start)) {
            --rest;
        }
        if (end - rest >= 32 || undefined.any({start, rest - start})) {
            return false;
        }
    }
    return true;
}

void Memory::noteUndefinedStore(const Box& box, const char* instruction, const Stack& site) {
    // DataCopy can only move whole blocks.
    const bool isPadding = std::string_view(instruction) == "DataCopy" && onlyEndsAreUnwritten(box);
    definedPrefix = 0;
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t byte = box.row(row); byte < box.row(row) + box.bytes; ++byte) {
            data[byte] = undefined.get(byte, 1) ? poisonAt(byte) : data[byte];
        }
    }
    const Box bytes = box.normalised();
    const auto same = [&](const UndefinedStore& store) { return store.box == bytes; };
    undefinedStores.erase(std::remove_if(undefinedStores.begin(), undefinedStores.end(), same), undefinedStores.end());
    undefinedStores.push_back({bytes, instruction, site, isPadding});
}

void Memory::requireDefined(const Box& box, const std::string& reader, const std::optional<Stack>& site,
                            MayPassOver unused) {
    if (!anyUndefined(box)) {
        return;
    }
    const auto held = lock();
    int64_t count = 0;
    Box first{box.offset, 0};
    for (int64_t byte = box.offset; byte < box.end(); ++byte) {
        if (undefined.get(byte, 1)) {
            first = count++ == 0 ? Box{byte, 1} : first.end() == byte ? Box{first.offset, first.bytes + 1} : first;
        }
    }
    const auto store = std::find_if(undefinedStores.rbegin(), undefinedStores.rend(),
                                    [&](const UndefinedStore& store) { return store.box.firstOverlap(first); });
    const bool stored = store != undefinedStores.rend();
    Finding finding{"uninitialized",
                    format("%s gets %ld bytes that %s, the first at %s", reader.c_str(), count,
                           stored ? "come from undefined data" : "were never written", describe(first).c_str())};
    if (stored) {
        finding.hasUndefinedData = true;
        finding.sites.push_back({store->site, format("%s stores the undefined data", store->instruction)});
        finding.hint = "something that this store depends on reads padding, or a buffer that nothing has filled";
    }
    const auto storesSome = [&](const UndefinedStore& other) {
        return !other.isPadding && other.box.firstOverlap(box) && undefined.any(other.box);
    };
    if (unused == MayPassOver::Anything ||
        (unused == MayPassOver::Padding && std::none_of(undefinedStores.begin(), undefinedStores.end(), storesSome))) {
        finding.severity = Severity::Warning;
        finding.hint = "this is harmless only if the program does not use them";
        finding.explainsFailure = true;
    }
    if (site) {
        finding.sites.push_back({*site, "read here"});
    }
    report(std::move(finding));
}

void Memory::expectNumbers(const Box& box, const Stack& site) const {
    constexpr std::pair<Type, uint32_t> infinities[] = {
        {Type::F16, 0x7c00}, {Type::BF16, 0x7f80}, {Type::F32, 0x7f800000}};
    for (const auto& [type, infinity] : infinities) {
        const int width = widthOf(type);
        int64_t count = 0, first = 0;
        for (int64_t byte = roundUp(box.offset, width);
             storedTypes == 1U << static_cast<int>(type) && byte + width <= box.end(); byte += width) {
            const uint32_t magnitude = width == 2 ? *reinterpret_cast<uint16_t*>(data + byte) & 0x7fff
                                                  : *reinterpret_cast<uint32_t*>(data + byte) & 0x7fffffff;
            if (magnitude > infinity && !undefined.get(byte, width) && count++ == 0) {
                first = byte;
            }
        }
        if (count) {
            report({"mismatch",
                    format("the host gets %ld %s values that are NaN, the first at %s", count, nameOf(type),
                           describe({first, width}).c_str()),
                    {{site, "read here"}},
                    "a check of the form `difference > tolerance` lets NaN pass",
                    Severity::Warning});
        }
    }
}

} // namespace catemu
