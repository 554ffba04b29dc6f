// Ascend C's assert, which kernels may use too, and with a message to format. There NDEBUG does not turn it off.
#include_next <assert.h>

#ifdef CATEMU_CORE_TYPE
#undef assert
#if defined(__NPU_ARCH__) || !defined(NDEBUG)
#define assert(...) ::catemu::check(#__VA_ARGS__, __VA_ARGS__)
#else
#define assert(...) void()
#endif
#endif
