// Ascend C's assert, which kernels may use too, and with a message to format. There NDEBUG does not turn it off.
#include_next <assert.h>

#if defined(CATEMU_CORE_TYPE) && (defined(__NPU_ARCH__) || !defined(NDEBUG))
#undef assert
#define assert(...) ::catemu::check(#__VA_ARGS__, __VA_ARGS__)
#endif
