#include "engine/io/tflite/values.h"

#include <algorithm>
#include <memory>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"

namespace tarn {
namespace {

// Larger constants stay views of the file, behind a node, until it is known
// whether a kernel packs them.
constexpr int64_t kMaxConvertedElements = 1 << 16;

Dims ChannelsLast(int64_t rank) {
  Dims perm = {0};
  for (int64_t axis = 2; axis < rank; ++axis) perm.push_back(axis);
  perm.push_back(1);
  return perm;
}

int64_t RankOf(const Var* var) {
  return var->desc.shape ? std::ssize(*var->desc.shape) : -1;
}

Var* Named(Var* var, const TfliteValue& value, bool is_channels_first) {
  if (var->name.empty()) {
    var->name = value.name + (is_channels_first ? " (channels first)" : "");
  }
  return var;
}

absl::Status InTensor(const absl::Status& status, absl::string_view name) {
  if (status.ok()) return status;
  return WithContext(status, "tensor " + Quote(name));
}

}  // namespace

Dims ChannelsFirst(int64_t rank) {
  Dims perm = {0, rank - 1};
  for (int64_t axis = 1; axis < rank - 1; ++axis) perm.push_back(axis);
  return perm;
}

TfliteValues::TfliteValues(const tflite::SubGraph& subgraph, TfliteFile& file,
                           Graph& graph, GraphBuilder& builder,
                           const TfliteConversions& conversions)
    : subgraph_(subgraph),
      file_(file),
      builder_(builder),
      folder_(graph, GraphBuilder::Folding::kFoldConstants),
      conversions_(conversions),
      values_(tflite::Length(subgraph.tensors())) {}

absl::StatusOr<TfliteValue*> TfliteValues::Declared(int64_t index) {
  TARN_ASSIGN_OR_RETURN(const tflite::Tensor* tensor,
                        tflite::Entry(subgraph_.tensors(), index, "tensor"));
  if (values_[index] == nullptr) {
    std::string name(tflite::Text(tensor->name()));
    TARN_RETURN_IF_ERROR(file_.SpendEntries(std::ssize(name)));
    if (name.empty()) name = NameByIndex(index);
    absl::StatusOr<TfliteType> type = ReadTfliteType(*tensor, file_);
    TARN_RETURN_IF_ERROR(InTensor(type.status(), name));
    values_[index] = std::make_unique<TfliteValue>(
        TfliteValue{std::move(name), *std::move(type)});
  }
  return values_[index].get();
}

absl::StatusOr<TfliteValue*> TfliteValues::Defined(int64_t index) {
  TARN_ASSIGN_OR_RETURN(TfliteValue * value, Declared(index));
  if (value->is_defined() || !value->type.foreign.empty()) return value;
  const absl::StatusOr<std::optional<Tensor>> constant =
      ReadTfliteConstant(*subgraph_.tensors()->Get(index), value->type, file_);
  TARN_RETURN_IF_ERROR(InTensor(constant.status(), value->name));
  if (!constant->has_value()) {
    return Invalid("tensor ", Quote(value->name),
                   " is read before anything has made it");
  }
  value->in_file_order = Named(builder_.Constant(**constant), *value, false);
  if (value->type.is_complex) value->imaginary = value->in_file_order;
  TARN_RETURN_IF_ERROR(builder_.status());
  return value;
}

absl::Status TfliteValues::Define(TfliteValue& value, Var* var,
                                  bool is_channels_first) {
  const TfliteType& type = value.type;
  if (value.is_defined()) {
    return Invalid("tensor ", Quote(value.name), " is made twice");
  }
  if (var->desc.dtype == DType::kF32 && type.is_quantized()) {
    if (type.quantization.scales.size() > 1 && is_channels_first) {
      var = conversions_.transpose(builder_, var, ChannelsLast(RankOf(var)));
      is_channels_first = false;
    }
    var = conversions_.quantize(builder_, var, type.dtype, type.quantization);
  } else if (var->desc.dtype == DType::kF32 && IsHalf(type.dtype)) {
    var = conversions_.cast(builder_, var, type.dtype);
  }
  TARN_RETURN_IF_ERROR(builder_.status());
  if (var->desc.dtype != type.dtype) {
    return Invalid("tensor ", Quote(value.name), " is declared as ",
                   Name(type.dtype), ", but the operator makes ",
                   Name(var->desc.dtype));
  }
  value.was_made_channels_first = is_channels_first;
  (is_channels_first ? value.channels_first : value.in_file_order) =
      Named(var, value, is_channels_first);
  return absl::OkStatus();
}

template <class Convert>
Var* TfliteValues::Converted(Var* x, Convert convert) {
  if (x->is_constant() && x->desc.value->size() <= kMaxConvertedElements) {
    Var* folded = convert(folder_);
    if (folder_.status().ok()) return folded;
    folder_.ForgetError();
  }
  return convert(builder_);
}

Var* TfliteValues::Stored(TfliteValue& value, DimsView perm) {
  const auto transposed = [&](Var* x, DimsView by) {
    return Converted(x, [&](GraphBuilder& builder) {
      return conversions_.transpose(builder, x, by);
    });
  };
  // A placeholder for a failure must not outlast its node.
  const auto keep = [&](Var*& place, Var* var) {
    if (builder_.status().ok()) {
      place = Named(var, value, &place == &value.channels_first);
    }
    return var;
  };
  const int64_t rank = RankOf(value.any());
  const bool wants_channels_first = rank > 2 && perm == ChannelsFirst(rank);
  if (wants_channels_first && value.channels_first != nullptr) {
    return value.channels_first;
  }
  Var* x = value.in_file_order;
  if (x == nullptr) {
    x = keep(value.in_file_order,
             transposed(value.channels_first, ChannelsLast(rank)));
  }
  if (perm.empty()) return x;
  x = transposed(x, perm);
  return wants_channels_first ? keep(value.channels_first, x) : x;
}

Var* TfliteValues::ToReal(Var* stored, const TfliteType& type) {
  if (IsHalf(type.dtype)) {
    return conversions_.cast(builder_, stored, DType::kF32);
  }
  if (!type.is_quantized()) return stored;
  // Each reader gets a Dequantize of its own, which it may then swallow.
  return conversions_.dequantize(builder_, stored, type.quantization);
}

Var* TfliteValues::Real(TfliteValue& value, DimsView perm) {
  TfliteType moved = value.type;
  if (int64_t& axis = moved.quantization.axis;
      !perm.empty() && moved.quantization.scales.size() > 1) {
    const int64_t added = std::ssize(perm) - RankOf(value.any());
    axis = std::ranges::find(perm, axis + added) - perm.begin();
  }
  return ToReal(Stored(value, perm), moved);
}

Var* TfliteValues::AsI64(TfliteValue& value) {
  Var* x = Stored(value);
  if (x->desc.dtype != DType::kI32) return x;
  return Converted(x, [&](GraphBuilder& builder) {
    return conversions_.cast(builder, x, DType::kI64);
  });
}

}  // namespace tarn
