#include "ops/resampling/pad.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "engine/base/status.h"
#include "ops/movement/copy.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {
namespace {

struct Margins {
  // How many inputs remain of `size`.
  int64_t Kept(int64_t size) const {
    return std::max<int64_t>(
        0, size + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0));
  }

  int64_t before;
  int64_t after;
};

absl::StatusOr<int64_t> PaddedSize(Pad::Mode mode, int64_t size,
                                   Margins margins) {
  if (IsOpen(margins.before) || IsOpen(margins.after)) return kOpenDim;
  for (const int64_t pad : {margins.before, margins.after}) {
    if (pad > kMaxElements || pad < -kMaxElements) {
      return Invalid("a pad of ", pad, " is too large");
    }
  }
  const int64_t growth = margins.before + margins.after;
  if (IsOpen(size)) return growth == 0 ? size : kOpenDim;
  if (size + growth < 0 || (mode != Pad::Mode::kConstant && size + growth > 0 &&
                            margins.Kept(size) == 0)) {
    return Invalid("pads ", margins.before, " and ", margins.after,
                   " leave nothing of an axis of size ", size);
  }
  return size + growth;
}

// A stretch of positions along one axis.
struct Stretch {
  int64_t start;
  int64_t size;
};

// Fills the next part of a margin, given the stretch that is `done` and the
// `room` on the side to grow, and returns its size. Wrapping and mirroring take
// all that is done, which is whole periods, so that a wide margin doubles.
int64_t Grow(Pad::Mode mode, const TensorView& line, int axis, Stretch done,
             bool forward, int64_t room, const void* value,
             const ThreadPool& threads) {
  if (done.size == 1 && mode != Pad::Mode::kConstant) mode = Pad::Mode::kEdge;
  int64_t size = room;
  const bool mirrors =
      mode == Pad::Mode::kReflect || mode == Pad::Mode::kSymmetric;
  const int64_t skipped = mode == Pad::Mode::kReflect ? 1 : 0;  // The edge.
  if (mirrors || mode == Pad::Mode::kWrap)
    size = std::min(room, done.size - skipped);
  const int64_t end = done.start + done.size;
  const auto from = [&](int64_t if_forward, int64_t if_backward) {
    return Narrowed(line, axis, forward ? if_forward : if_backward, size);
  };
  const TensorView to = from(end, done.start - size);
  if (mode == Pad::Mode::kConstant) {
    FillTensor(value, to, threads);
  } else if (mode == Pad::Mode::kWrap) {
    CopyTensor(from(done.start, end - size), to, threads);
  } else if (mirrors) {
    CopyTensor(Reversed(from(end - skipped - size, done.start + skipped), axis),
               to, threads);
  } else {
    TensorView edge = from(end - 1, done.start);
    edge.strides[axis] = 0;
    CopyTensor(edge, to, threads);
  }
  return size;
}

// Fills `line` on both sides of `kept`.
void FillMargins(Pad::Mode mode, const TensorView& line, int axis, Stretch kept,
                 const void* value, const ThreadPool& threads) {
  for (Stretch done = kept; done.start > 0;) {
    const int64_t added = Grow(mode, line, axis, done, /*forward=*/false,
                               done.start, value, threads);
    done = {done.start - added, done.size + added};
  }
  const int64_t wanted = line.dims[axis] - kept.start;
  for (Stretch done = kept; done.size < wanted;) {
    done.size += Grow(mode, line, axis, done, /*forward=*/true,
                      wanted - done.size, value, threads);
  }
}

}  // namespace

absl::StatusOr<Inferred> Pad::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2, 4));
  const TensorDesc& x = inputs[0];
  TARN_ASSIGN_OR_RETURN(
      auto pads, KnownInts("the pads", inputs[1], int64_t{2} * kMaxRank));
  if (inputs.size() > 2) {
    TARN_RETURN_IF_ERROR(CheckDType("the value", inputs[2], {x.dtype}));
    if (inputs[2].is_static() && ElementCount(*inputs[2].shape) != 1) {
      return Invalid("the value must be one element, not ",
                     ToString(inputs[2]));
    }
  }
  const int64_t rank = x.shape ? std::ssize(*x.shape) : 0;
  std::optional<Dims> listed = FirstAxes(rank);
  InputIndices wanted = {1};
  if (inputs.size() > 3) {
    TARN_ASSIGN_OR_RETURN(listed, KnownInts("the axes", inputs[3]));
    wanted.push_back(3);
  }
  if (!x.shape) return Inferred::Awaiting(wanted, {{x.dtype}});
  if (!pads || !IsKnown(listed)) {
    return Inferred::Awaiting(wanted, {{x.dtype, Dims(rank, kOpenDim)}});
  }

  TARN_ASSIGN_OR_RETURN(const Dims axes, NormalizeAxes(*listed, rank));
  if (pads->size() != 2 * axes.size()) {
    return Invalid(axes.size(), " axes need twice as many pads, not ",
                   ToString(*pads));
  }
  Dims dims = *x.shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(dims[axes[i]],
                          PaddedSize(mode, dims[axes[i]],
                                     {(*pads)[i], (*pads)[axes.size() + i]}));
  }
  return IsStatic(*pads) ? Inferred::From(inputs, {{x.dtype, dims}})
                         : Inferred::Awaiting(wanted, {{x.dtype, dims}});
}

// Takes any strides. Copies what is kept into place, and then grows it along
// one axis after another, so that corners come from margins.
absl::Status Pad::ApplyOnPhysicalTensor(const RunArgs& args) const {
  constexpr int64_t kZero = 0;
  const void* value = args.inputs.size() > 2 ? args.inputs[2].data : &kZero;
  const TensorView& pads = args.inputs[1];
  const TensorView& y = args.outputs[0];
  const Dims axes =
      args.inputs.size() > 3 ? ReadInts(args.inputs[3]) : FirstAxes(y.rank());

  TensorView kept = args.inputs[0];
  TensorView done = y;
  Dims before(y.rank(), 0);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const int axis = FromFront(axes[i], y.rank());
    const Margins margins{IntAt(pads, i), IntAt(pads, std::ssize(axes) + i)};
    const int64_t size = margins.Kept(kept.dims[axis]);
    before[axis] = std::max<int64_t>(margins.before, 0);
    kept = Narrowed(kept, axis, before[axis] - margins.before, size);
    done = Narrowed(done, axis, before[axis], size);
  }
  if (kept.size() == 0) {
    FillTensor(value, y, args.threads);
    return absl::OkStatus();
  }
  CopyTensor(kept, done, args.threads);
  for (int axis = y.rank() - 1; axis >= 0; --axis) {
    done = Narrowed(done, axis, -before[axis], y.dims[axis]);
    FillMargins(mode, done, axis, {before[axis], kept.dims[axis]}, value,
                args.threads);
  }
  return absl::OkStatus();
}

}  // namespace tarn
