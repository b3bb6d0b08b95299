// Three ways for values to share storage, each of which saves memory and a pass
// over it: the parts of a Concat are produced in their places; a step
// overwrites an input that is needed no more; results are produced in the
// caller's output buffers.

#ifndef TARN_ENGINE_COMPILER_SHARE_STORAGE_H_
#define TARN_ENGINE_COMPILER_SHARE_STORAGE_H_

#include "engine/compiler/schedule.h"

namespace tarn {

void ShareStorage(Schedule& schedule);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_SHARE_STORAGE_H_
