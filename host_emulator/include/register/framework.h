// The names of CANN's operator framework, which is not emulated. An operator's header may then declare its tiling
// function beside the structs that a test includes it for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "register/tilingdata_base.h"

#ifndef DT_FLOAT // as it is in an operator's kernel
#include "graph/types.h"
#endif

namespace ge {
using char_t = char;
using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xffffffff, GRAPH_PARAM_INVALID = 50331649;
} // namespace ge

namespace gert {
class CompileTimeTensorDesc;
class InferShapeContext;
class RuntimeAttrs;
class Shape;
class StorageShape;
class Tensor;
class TilingContext;
class TilingParseContext;
} // namespace gert
