// A part of ACL, all of which acl.h has.
#pragma once

#include "acl/acl.h"
