// The prelude has read the API already. An operator's macros come only with this line, since they would break the
// host's enums of the same names.
#include "../../kernel_operator.h"

#if defined(CATEMU_PAST_PRELUDE) && defined(CATEMU_OPERATOR)
#include "ascendc/type_macros.h"
#endif
