// The keywords that outlive preprocessing, so that catgen/emulator/native/dialect.py can see them.

#ifdef __CUDA__
#define __aicore__ __attribute__((device))
#define __global__ __attribute__((global, annotate("kernel")))
#else // a unit test
#define __aicore__
#define __global__ __attribute__((annotate("kernel")))
#endif

// Host code mixes address spaces freely, so they are real only in a pass that makes no code.
#ifdef CATEMU_CHECKS_SPACES
#define CATEMU_SPACE(number) __attribute__((address_space(number)))
#else
#define CATEMU_SPACE(number)
#endif
#define __gm__ CATEMU_SPACE(1)
#define __ubuf__ CATEMU_SPACE(2)
#define __cbuf__ CATEMU_SPACE(3)
#define __ca__ CATEMU_SPACE(4)
#define __cb__ CATEMU_SPACE(5)
#define __cc__ CATEMU_SPACE(6)
#define __fbuf__ CATEMU_SPACE(7)
