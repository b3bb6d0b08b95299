// The vars that stand for the tensors of one subgraph.
//
// A tensor has two orders of its axes: the file's, with the channels last, and
// channels first, which Tarn's convolutions and pools speak. It is defined in
// one, and the other is a Transpose, made when first asked for. A Transpose is
// a view, and these kernels keep the channels innermost in memory, so no
// element moves.
//
// It also has two kinds of element: those that it stores, and the real numbers
// that they stand for if they are quantized or 16-bit floats.

#ifndef TARN_ENGINE_IO_TFLITE_VALUES_H_
#define TARN_ENGINE_IO_TFLITE_VALUES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/graph/builder.h"
#include "engine/io/tflite/file.h"
#include "engine/io/tflite/tensors.h"

namespace tarn {

// The operators that the reader itself needs.
struct TfliteConversions {
  // x with leading axes of size 1 up to the length of `perm`, and transposed.
  Var* (*transpose)(GraphBuilder& builder, Var* x, DimsView perm);
  Var* (*cast)(GraphBuilder& builder, Var* x, DType to);
  Var* (*quantize)(GraphBuilder& builder, Var* x, DType to,
                   const TfliteQuantization& quantization);
  Var* (*dequantize)(GraphBuilder& builder, Var* x,
                     const TfliteQuantization& quantization);
};

// The permutation that brings the last of so many axes to the second place.
Dims ChannelsFirst(int64_t rank);

struct TfliteValue {
  bool is_defined() const { return any() != nullptr; }
  // Whichever order there is.
  Var* any() const { return in_file_order ? in_file_order : channels_first; }

  std::string name;
  TfliteType type;
  // The stored elements.
  Var* in_file_order = nullptr;
  Var* channels_first = nullptr;
  bool was_made_channels_first = false;
  Var* imaginary = nullptr;   // Of a complex tensor, in the file's order.
  std::string resource = {};  // The variable that it is a handle of.
};

class TfliteValues {
 public:
  TfliteValues(const tflite::SubGraph& subgraph, TfliteFile& file, Graph& graph,
               GraphBuilder& builder, const TfliteConversions& conversions);

  GraphBuilder& builder() const { return builder_; }

  // A tensor by its index in the file, defined or not. The pointer stays valid.
  absl::StatusOr<TfliteValue*> Declared(int64_t index);
  // The same for reading: it is a constant, or has been defined.
  absl::StatusOr<TfliteValue*> Defined(int64_t index);

  // `var` holds the stored elements, or else real numbers in f32.
  absl::Status Define(TfliteValue& value, Var* var, bool is_channels_first);

  // The stored elements. An empty `perm` is the file's order. A longer one than
  // the rank is for broadcasting, and counts leading axes of size 1.
  Var* Stored(TfliteValue& value, DimsView perm = {});
  Var* Real(TfliteValue& value, DimsView perm = {});
  Var* ToReal(Var* stored, const TfliteType& type);
  Var* AsI64(TfliteValue& value);

  Var* Zeros(const TfliteType& type) {
    return builder_.Constant(TfliteZeros(type, file_));
  }

 private:
  // A constant is converted at once, so that the graph shows no such step.
  template <class Convert>
  Var* Converted(Var* x, Convert convert);

  const tflite::SubGraph& subgraph_;
  TfliteFile& file_;
  GraphBuilder& builder_;
  GraphBuilder folder_;
  const TfliteConversions& conversions_;
  std::vector<std::unique_ptr<TfliteValue>> values_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_VALUES_H_
