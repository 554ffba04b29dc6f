// What every aclnn operator's header includes.
#pragma once

#include "aclnn/acl_meta.h"

extern "C" {
CATEMU_API aclnnStatus aclnnInit(const char* configPath);
CATEMU_API aclnnStatus aclnnFinalize();
}
