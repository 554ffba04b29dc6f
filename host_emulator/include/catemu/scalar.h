// The runtime's entry points for the scalar unit: its accesses, the signals that cores pass through GM, and printing.
#pragma once

#include "catemu/runtime.h"

namespace catemu {

CATEMU_API uint8_t* hostPointer(const Address& address);
CATEMU_API void readScalar(const Address& address, void* value, int bytes, bool bypassesCache = false);
CATEMU_API void writeScalar(const Address& address, const void* value, int bytes, bool bypassesCache = false);
CATEMU_API void cleanDataCache(const Address& address, bool everything);
CATEMU_API void finishScalarStores();
CATEMU_API void fillGlobal(const Address& address, int64_t count, uint64_t bits, int elementBytes);
CATEMU_API int64_t instructionsIssued();
// A copy that lasts as long as the program. Equal bytes share one.
CATEMU_API const void* keepBytes(const void* bytes, size_t count);
// Of the buffer that the address is in.
CATEMU_API int32_t& userTag(const Address& address);

enum class Update : uint8_t { Add, Max, Min, Exchange, ExchangeIfEqual };
// Returns what was there before.
CATEMU_API uint64_t updateAtomically(const char* name, Update update, Type type, const Address& address, uint64_t value,
                                     uint64_t expected = 0);
// Waits until an int32_t in GM is in that range, and with that for all that its writer had done.
CATEMU_API void awaitValue(const char* name, const Address& address, int32_t lowest, int32_t highest);

struct Printed {
    enum class Kind : uint8_t { Integer, Real, Pointer } kind;
    int64_t integer;
    double real;
    const void* pointer;
};
CATEMU_API bool inKernel();
CATEMU_API void print(const char* pattern, const Printed* values, int count);
[[noreturn]] CATEMU_API void failAssertion(const char* condition, const char* pattern, const Printed* values,
                                           int count);
CATEMU_API void dumpTensor(const Address& address, Type type, uint32_t label, int64_t count, const uint32_t* shape,
                           int dimensions);

} // namespace catemu
