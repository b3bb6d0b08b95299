#include "ops/band/band_kernel.h"

#include <algorithm>

namespace tarn {

Image ImageOf(const TensorView& view, int64_t index) {
  const int rank = view.rank();
  // Kernels step from row to row in pixels, even where a row has just one.
  const int64_t pixel_stride =
      RowPitch(view.dims, view.strides, 1).value_or(view.strides.back());
  return {.data = view.as<std::byte>() +
                  index * view.strides[0] * SizeOf(view.dtype),
          .element_bytes = SizeOf(view.dtype),
          .plane_stride = rank > 4 ? view.strides[rank - 3] : 0,
          .row_stride = rank > 3 ? view.strides[rank - 2] : 0,
          .pixel_stride = pixel_stride,
          .channel_stride = view.strides[1],
          .image_stride = view.strides[0]};
}

IndexRange Piece(IndexRange whole, int64_t index, int64_t count,
                 int64_t granule) {
  if (count == 1) return whole;
  const int64_t granules = CeilDiv(whole.size(), granule);
  return {whole.begin + granules * index / count * granule,
          std::min(whole.end,
                   whole.begin + granules * (index + 1) / count * granule)};
}

BandLimits BandLimits::Narrowed(int64_t width) const {
  BandLimits narrowed = *this;
  if (width >= columns) return narrowed;
  narrowed.columns = width;
  if (if_narrower == IfNarrower::kOneRow) narrowed.rows = 1;
  if (if_narrower == IfNarrower::kMoreRows) {
    const int64_t granules = CeilDiv(rows, granule) * (columns / granule);
    narrowed.rows =
        std::max(rows, granules / CeilDiv(width, granule) * granule);
  }
  return narrowed;
}

void BandKernel::Run(const Band& band) const {
  const BandLimits limits = band.windows == nullptr
                                ? limits_
                                : limits_.Narrowed((*band.windows)[2].output);
  const int64_t down = CeilDiv(band.rows.size(), limits.rows);
  const int64_t across = CeilDiv(band.columns.size(), limits.columns);
  Band piece = band;
  for (int64_t i = 0; i < down; ++i) {
    piece.rows = Piece(band.rows, i, down, limits.granule);
    for (int64_t j = 0; j < across; ++j) {
      piece.columns = Piece(band.columns, j, across, limits.granule);
      RunWithinLimits(piece);
    }
  }
}

}  // namespace tarn
