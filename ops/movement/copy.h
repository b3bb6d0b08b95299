// The one strided copy. Every change of layout, and every operator that only
// moves elements, is a copy between two views.

#ifndef TARN_OPS_MOVEMENT_COPY_H_
#define TARN_OPS_MOVEMENT_COPY_H_

#include "engine/base/thread_pool.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// The views have one shape and type, and share no element. The source's strides
// may be zero or negative. Allocates nothing.
void CopyTensor(const TensorView& from, const TensorView& to,
                const ThreadPool& threads);

// Sets every element of `to` to the one that `element` points at.
void FillTensor(const void* element, const TensorView& to,
                const ThreadPool& threads);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_COPY_H_
