// Cores that wait for each other across the chip must all be running, or two streams can each hold the cores that the
// other waits for. Batch mode starts a kernel only once it has all of its cores. CANN has the keyword from 9.1 on.
#ifndef CATGEN_BATCH_MODE_HPP
#define CATGEN_BATCH_MODE_HPP

#if __has_include(<version/asc_devkit_version.h>)
#include <version/asc_devkit_version.h>
#endif

#ifndef CATGEN_HAS_BATCH_MODE
#if defined(__schedmode__) || (defined(ASC_DEVKIT_MAJOR) && ASC_DEVKIT_MAJOR * 100 + ASC_DEVKIT_MINOR >= 901)
#define CATGEN_HAS_BATCH_MODE 1
#else
#define CATGEN_HAS_BATCH_MODE 0
#endif
#endif

#endif // CATGEN_BATCH_MODE_HPP
