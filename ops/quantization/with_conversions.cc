#include "ops/quantization/with_conversions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/status.h"
#include "ops/elementwise/walk.h"
#include "ops/simd/quantization/convert.h"

namespace tarn {
namespace {

// The floats of each operand that are in the cache at once.
constexpr int64_t kConvertedAtOnce = 1024;

constexpr int kMostOperands = ElementBlock::kMaxInputs;

class Converter {
 public:
  explicit Converter(const ByteCoding& coding)
      : coding_(coding), zero_(static_cast<uint8_t>(coding.zero_point)) {}

  void ToFloats(const uint8_t* from, int64_t count, float* to) const {
    simd::Dequantize({coding_.dtype, count, &coding_.scale, &zero_}, from, to);
  }
  void ToBytes(const float* from, int64_t count, uint8_t* to) const {
    simd::Quantize({coding_.dtype, count, &coding_.scale, &zero_}, from, to);
  }

 private:
  ByteCoding coding_;
  uint8_t zero_;
};

// Calls `convert(offset in the bytes, offset in the floats, count)` for an
// operand of a tile, and says how its floats lie in `floats`.
template <class Convert>
ElementBlock::Operand ForEachRunOf(const ElementBlock& tile,
                                   const ElementBlock::Operand& bytes,
                                   float* floats, Convert convert) {
  const int64_t columns = bytes.step == 0 ? 1 : tile.columns;
  const int64_t rows = bytes.pitch == 0 ? 1 : tile.rows;
  if (bytes.pitch == columns) {
    convert(0, 0, rows * columns);
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      convert(row * bytes.pitch, row * columns, columns);
    }
  }
  return {floats, bytes.step, bytes.pitch == 0 ? 0 : columns};
}

void RunTile(const WithConversions& op, ElementBlock tile) {
  alignas(kAlignment) float floats[kMostOperands + 1][kConvertedAtOnce];
  for (size_t i = 0; i < op.codings.size(); ++i) {
    if (!op.codings[i]) continue;
    const Converter converter(*op.codings[i]);
    const auto* bytes = static_cast<const uint8_t*>(tile.inputs[i].data);
    tile.inputs[i] =
        ForEachRunOf(tile, tile.inputs[i], floats[i],
                     [&](int64_t from, int64_t to, int64_t n) {
                       converter.ToFloats(bytes + from, n, floats[i] + to);
                     });
  }
  const ElementBlock::Operand output = tile.output;
  float* results = floats[kMostOperands];
  tile.output = {results, 1, tile.columns};
  op.op.As<FusedElemwise>()->ApplyOnBlock(tile);
  const Converter converter(op.output);
  ForEachRunOf(tile, output, results, [&](int64_t to, int64_t from, int64_t n) {
    converter.ToBytes(results + from, n, output.Row<uint8_t>(0) + to);
  });
}

void RunBlock(const WithConversions& op, const ElementBlock& block) {
  const int64_t columns = std::min(block.columns, kConvertedAtOnce);
  const int64_t rows = kConvertedAtOnce / columns;
  for (int64_t row = 0; row < block.rows; row += rows) {
    for (int64_t column = 0; column < block.columns; column += columns) {
      const auto advance = [&](ElementBlock::Operand& operand, bool is_bytes) {
        operand.data = static_cast<std::byte*>(operand.data) +
                       (row * operand.pitch + column * operand.step) *
                           (is_bytes ? 1 : int64_t{sizeof(float)});
      };
      ElementBlock tile = block;
      tile.rows = std::min(rows, block.rows - row);
      tile.columns = std::min(columns, block.columns - column);
      for (size_t i = 0; i < op.codings.size(); ++i) {
        advance(tile.inputs[i], op.codings[i].has_value());
      }
      advance(tile.output, /*is_bytes=*/true);
      RunTile(op, tile);
    }
  }
}

int64_t LinesAtOnce(int64_t length) {
  return CeilDiv(kConvertedAtOnce, length);
}

// `dims` with `lines` lines of `length` elements, on as many axes.
Dims WithLines(Dims dims, int64_t length, int64_t lines) {
  for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
    if (length > 1) {
      length /= *dim;
    } else {
      *dim = std::exchange(lines, 1);
    }
  }
  return dims;
}

void RunLines(const WithConversions& op, const RunArgs& args, int64_t first,
              int64_t lines, float* floats) {
  const TensorView& x = args.inputs[0];
  const int64_t at = first * op.line_length;
  const int64_t count = lines * op.line_length;
  if (op.codings[0]) {
    Converter(*op.codings[0]).ToFloats(x.as<uint8_t>() + at, count, floats);
  }
  const TensorView y = TensorView::Plain(
      DType::kF32, WithLines(x.dims, op.line_length, lines), floats);
  std::array<TensorView, kMostOperands> inputs;
  std::ranges::copy(args.inputs, inputs.begin());
  inputs[0] = y;
  if (!op.codings[0]) inputs[0].data = x.as<float>() + at;
  // Neither a Softmax nor a LayerNorm can fail.
  op.op
      .ApplyOnPhysicalTensor({absl::MakeSpan(inputs).first(args.inputs.size()),
                              {&y, 1},
                              ThreadPool()})
      .IgnoreError();
  Converter(op.output).ToBytes(floats, count,
                               args.outputs[0].as<uint8_t>() + at);
}

}  // namespace

absl::StatusOr<Inferred> WithConversions::InferOutputAttrsFallible(
    Descs inputs) const {
  if (codings.empty())
    return Invalid("conversions need an operator between them");
  TARN_RETURN_IF_ERROR(
      CheckInputCount(inputs, static_cast<int>(codings.size())));
  DescList floats(inputs);
  for (size_t i = 0; i < codings.size(); ++i) {
    if (!codings[i]) continue;
    TARN_RETURN_IF_ERROR(
        CheckDType("an input", inputs[i], {codings[i]->dtype}));
    floats[i] = {DType::kF32, inputs[i].shape};
  }
  TARN_ASSIGN_OR_RETURN(Inferred inferred, op.InferOutputAttrsFallible(floats));
  inferred.outputs[0].dtype = output.dtype;
  if (line_length > 0) {
    inferred.scratch_size.per_worker =
        LinesAtOnce(line_length) * line_length * SizeOf(DType::kF32);
  }
  return inferred;
}

// A FusedElemwise takes any strides, so that the kernel can call it too.
absl::Status WithConversions::ApplyOnPhysicalTensor(const RunArgs& args) const {
  if (line_length == 0) {
    ForEachBlockOfRuns(
        args, [&](const ElementBlock& block) { RunBlock(*this, block); });
    return absl::OkStatus();
  }
  constexpr int64_t kRunsPerTask = 8;
  const int64_t lines = args.outputs[0].size() / line_length;
  const int64_t step = LinesAtOnce(line_length);
  args.threads.ParallelForRanges(
      CeilDiv(lines, step), kRunsPerTask,
      [&](int64_t begin, int64_t end, int worker) {
        for (int64_t first = begin * step; first < end * step; first += step) {
          RunLines(*this, args, first, std::min(step, lines - first),
                   args.WorkerScratch<float>(worker));
        }
      });
  return absl::OkStatus();
}

}  // namespace tarn
