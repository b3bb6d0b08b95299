// The operators that stand for a branch or a loop.

#ifndef TARN_OPS_CONTROL_FAMILY_H_
#define TARN_OPS_CONTROL_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "engine/graph/branch.h"
#include "engine/graph/loop.h"
#include "engine/graph/variable.h"

namespace tarn {

using ControlFamily =
    Parts<OperatorParts<Guard>, OperatorParts<Choose>, OperatorParts<LoopBegin>,
          OperatorParts<LoopEnd>, OperatorParts<Variable>,
          OperatorParts<KeepVariable>>;

}  // namespace tarn

#endif  // TARN_OPS_CONTROL_FAMILY_H_
