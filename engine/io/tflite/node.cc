#include "engine/io/tflite/node.h"

#include <algorithm>
#include <cstring>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "flatbuffers/flexbuffers.h"

namespace tarn {
namespace {

using Complex = TfliteMapping::Complex;

// Lists that a mapping reads are of axes or of pairs for them.
constexpr int64_t kMaxKnownInts = int64_t{2} * kMaxRank;
// Bounds the work of verifying them, which is done for each entry.
constexpr size_t kMaxFlexBytes = 1 << 12;

}  // namespace

Dims TfliteNode::shape(int i) const {
  const TfliteValue& value = *inputs_[i];
  Dims dims = *value.any()->desc.shape;
  if (value.in_file_order == nullptr) {
    std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  }
  // Inference loses sizes that pass through shape arithmetic in i32.
  const Dims& declared = value.type.open_shape;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (IsOpen(dims[axis]) && declared.size() == dims.size()) {
      dims[axis] = declared[axis];
    }
  }
  return dims;
}

absl::Status TfliteNode::CheckRank(int i, int64_t least, int64_t most) const {
  if (rank(i) >= least && rank(i) <= most) return absl::OkStatus();
  return Invalid("tensor ", Quote(inputs_[i]->name), " must have ",
                 least == most ? "" : absl::StrCat("from ", least, " to "),
                 most, " axes, not ", ToString(shape(i)));
}

void TfliteNode::PutChannelsFirst(int64_t rank) {
  order_ = ChannelsFirst(rank);
}

void TfliteNode::FollowInputOrder() {
  int64_t highest = 0;
  for (int i = 0; i < input_count(); ++i) {
    if (HasInput(i)) highest = std::max(highest, rank(i));
  }
  for (int i = 0; i < input_count(); ++i) {
    if (HasInput(i) && rank(i) == highest &&
        inputs_[i]->was_made_channels_first) {
      PutChannelsFirst(highest);
    }
  }
}

absl::StatusOr<int64_t> TfliteNode::Axis(int64_t axis, int64_t rank) const {
  TARN_ASSIGN_OR_RETURN(const int64_t from_front, NormalizeAxis(axis, rank));
  if (order_.empty()) return from_front;
  return std::ranges::find(order_, from_front) - order_.begin();
}

DimsView TfliteNode::OrderFor(int i) const {
  const Dims& dims = *inputs_[i]->any()->desc.shape;
  const bool is_number = dims.size() < order_.size() && ElementCount(dims) == 1;
  return is_number ? DimsView() : DimsView(order_);
}

Var* TfliteNode::stored(int i) {
  if (moves_imaginary_parts_ && imaginary(i) != nullptr) return imaginary(i);
  return values_.Stored(*inputs_[i], OrderFor(i));
}

absl::StatusOr<Dims> TfliteNode::KnownInts(int i,
                                           absl::string_view role) const {
  const TensorDesc& desc = inputs_[i]->any()->desc;
  if (!desc.value) {
    return Unsupported(role, " must be known on loading, but tensor ",
                       Quote(inputs_[i]->name), " is computed");
  }
  if (desc.value->size() > kMaxKnownInts || desc.value->rank() > 2) {
    return Invalid(role, " cannot be ", ToString(desc));
  }
  absl::StatusOr<Dims> ints = desc.value->ToInts();
  TARN_RETURN_IF_ERROR(WithContext(ints.status(), role));
  for (const int64_t value : *ints) {
    if (value < INT32_MIN || value > INT32_MAX) {
      return Invalid(role, " must fit in 32 bits, unlike ", value);
    }
  }
  return ints;
}

absl::StatusOr<int64_t> TfliteNode::KnownInt(int i,
                                             absl::string_view role) const {
  TARN_ASSIGN_OR_RETURN(const Dims ints, KnownInts(i, role));
  if (ints.size() == 1) return ints[0];
  return Invalid(role, " must be one number, not ", ToString(ints));
}

Var* TfliteNode::State(int i) {
  if (variables_ == nullptr || !HasInput(i) || !input_type(i).is_variable)
    return nullptr;
  return variables_->Add(
      builder(), inputs_[i]->name,
      values_.Zeros({.dtype = DType::kF32, .shape = input_type(i).shape}));
}

absl::StatusOr<Dims> TfliteNode::CustomInts(int count) const {
  if (custom_options_.size() < count * sizeof(int32_t)) {
    return Invalid("its options must hold ", count, " integers, but have only ",
                   custom_options_.size(), " bytes");
  }
  Dims ints;
  for (int i = 0; i < count; ++i) {
    int32_t value = 0;
    std::memcpy(&value, custom_options_.data() + i * sizeof(value),
                sizeof(value));
    ints.push_back(value);
  }
  return ints;
}

absl::StatusOr<double> TfliteNode::CustomNumber(
    const char* key, std::optional<double> fallback) const {
  // The library reads keys up to their terminators, which it does not verify.
  const std::string options(custom_options_.substr(0, kMaxFlexBytes));
  const auto* bytes = reinterpret_cast<const uint8_t*>(options.c_str());
  std::vector<uint8_t> verified;
  if (custom_options_.size() > kMaxFlexBytes ||
      !flexbuffers::VerifyBuffer(bytes, options.size(), &verified)) {
    return Invalid("its options are damaged");
  }
  const flexbuffers::Reference entry =
      flexbuffers::GetRoot(bytes, options.size()).AsMap()[key];
  if (entry.IsNumeric() || entry.IsBool()) return entry.AsDouble();
  if (entry.IsNull() && fallback) return *fallback;
  return Invalid("its options lack a number for ", key);
}

absl::Status TfliteNode::CheckOperands(const TfliteMapping& mapping) const {
  if (input_count() < mapping.min_inputs ||
      input_count() > mapping.max_inputs) {
    return Invalid("it cannot have ", input_count(), " inputs");
  }
  if (outputs_.empty()) return Invalid("it has no outputs");
  for (int i = 0; i < input_count(); ++i) {
    if (!HasInput(i) && (i < mapping.min_inputs ||
                         mapping.max_inputs == TfliteMapping::kMany)) {
      return Invalid("input ", i, " is left out");
    }
  }
  for (const auto* list : {&inputs_, &outputs_}) {
    for (const TfliteValue* value : *list) {
      if (value == nullptr) continue;
      absl::string_view lacking = value->type.foreign;
      if (value->type.is_complex && mapping.complex == Complex::kRefused) {
        lacking = "complex64";
      } else if (list == &inputs_ && lacking.empty() &&
                 !value->any()->desc.shape) {
        lacking = "an unknown rank";
      }
      if (lacking.empty()) continue;
      return Unsupported("tensor ", Quote(value->name), " has ", lacking,
                         ", which is not supported");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Vars> TfliteNode::Build(const TfliteMapping& mapping) {
  absl::StatusOr<Vars> vars = mapping.import(*this);
  TARN_RETURN_IF_ERROR(builder().status());
  if (!vars.ok() || mapping.complex != Complex::kPartByPart ||
      !output_type().is_complex) {
    return vars;
  }
  moves_imaginary_parts_ = true;
  TARN_ASSIGN_OR_RETURN(const Vars second, mapping.import(*this));
  TARN_RETURN_IF_ERROR(builder().status());
  Vars pairs;
  for (size_t i = 0; i < second.size(); ++i) {
    pairs.insert(pairs.end(), {(*vars)[i], second[i]});
  }
  return pairs;
}

absl::Status TfliteNode::Import(const TfliteMapping& mapping) {
  TARN_RETURN_IF_ERROR(CheckOperands(mapping));
  TARN_ASSIGN_OR_RETURN(const Vars vars, Build(mapping));
  const size_t parts = output_type().is_complex ? 2 : 1;
  if (vars.size() != parts * outputs_.size()) {
    return Invalid("it cannot have ", outputs_.size(),
                   " outputs of such types");
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Var* var = vars[i * parts];
    const bool is_channels_first = !order_.empty() && var->desc.shape &&
                                   var->desc.shape->size() == order_.size();
    TARN_RETURN_IF_ERROR(values_.Define(*outputs_[i], var, is_channels_first));
    if (parts == 2) outputs_[i]->imaginary = vars[i * parts + 1];
  }
  return absl::OkStatus();
}

}  // namespace tarn
