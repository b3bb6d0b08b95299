#include "engine/io/tarn/codec.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

using format::Parameter;

constexpr absl::string_view kFromNewerRelease =
    "; the file comes from a newer release of Tarn";

class ParameterWriter final : public FieldVisitor {
 public:
  explicit ParameterWriter(format::Node& node) : node_(node) {}

  void operator()(absl::string_view name, bool& value) override {
    Add(name).set_flag(value);
  }
  void operator()(absl::string_view name, int64_t& value) override {
    Add(name).set_integer(value);
  }
  void operator()(absl::string_view name, float& value) override {
    Add(name).set_real(value);
  }
  void operator()(absl::string_view name, Dims& values) override {
    Add(name).mutable_integers()->mutable_values()->Add(values.begin(),
                                                        values.end());
  }
  void operator()(absl::string_view name, std::vector<float>& values) override {
    Add(name).mutable_reals()->mutable_values()->Add(values.begin(),
                                                     values.end());
  }

 private:
  void Choice(absl::string_view name, int& index, Names names) override {
    Add(name).set_choice(static_cast<size_t>(index) < names.size()
                             ? std::string(names[index])
                             : absl::StrCat(index));
  }

  Parameter& Add(absl::string_view name) {
    Parameter& parameter = *node_.add_parameters();
    parameter.set_name(std::string(name));
    return parameter;
  }

  format::Node& node_;
};

class ParameterReader final : public FieldVisitor {
 public:
  explicit ParameterReader(const format::Node& node) {
    for (const Parameter& stored : node.parameters()) {
      unread_.push_back(&stored);
    }
  }

  void operator()(absl::string_view name, bool& value) override {
    if (const auto* stored = Take(name, Parameter::kFlag)) {
      value = stored->flag();
    }
  }
  void operator()(absl::string_view name, int64_t& value) override {
    if (const auto* stored = Take(name, Parameter::kInteger)) {
      value = stored->integer();
    }
  }
  void operator()(absl::string_view name, float& value) override {
    if (const auto* stored = Take(name, Parameter::kReal)) {
      value = stored->real();
    }
  }
  void operator()(absl::string_view name, Dims& values) override {
    if (const auto* stored = Take(name, Parameter::kIntegers)) {
      const auto& list = stored->integers().values();
      values.assign(list.begin(), list.end());
    }
  }
  void operator()(absl::string_view name, std::vector<float>& values) override {
    if (const auto* stored = Take(name, Parameter::kReals)) {
      const auto& list = stored->reals().values();
      values.assign(list.begin(), list.end());
    }
  }

  absl::Status Finish() const {
    if (!status_.ok() || unread_.empty()) return status_;
    return Unsupported("the parameter ", Quote(unread_.front()->name()),
                       " is unknown or repeated", kFromNewerRelease);
  }

 private:
  void Choice(absl::string_view name, int& index, Names names) override {
    const Parameter* stored = Take(name, Parameter::kChoice);
    if (stored == nullptr) return;
    const auto* found = std::find(names.begin(), names.end(), stored->choice());
    if (found != names.end()) {
      index = static_cast<int>(found - names.begin());
    } else {
      status_.Update(Unsupported("the ", name, " ", Quote(stored->choice()),
                                 " is unknown", kFromNewerRelease));
    }
  }

  const Parameter* Take(absl::string_view name, Parameter::ValueCase type) {
    const auto found = std::ranges::find_if(
        unread_, [&](const Parameter* p) { return p->name() == name; });
    if (found == unread_.end()) return nullptr;
    const Parameter* stored = *found;
    unread_.erase(found);
    if (stored->value_case() == type) return stored;
    status_.Update(Invalid("the parameter ", name, " has the wrong type"));
    return nullptr;
  }

  std::vector<const Parameter*> unread_;
  absl::Status status_;
};

}  // namespace

void EncodeOp(const Op& op, format::Node& node) {
  node.set_op(std::string(op.name()));
  node.set_version(op.version());
  ParameterWriter writer(node);
  op.VisitFields(writer);
}

absl::StatusOr<Op> DecodeOp(const format::Node& node, const Op& defaults) {
  if (node.version() != static_cast<uint32_t>(defaults.version())) {
    return Unsupported("it is version ", node.version(), " of ",
                       defaults.name(), ", but this release knows version ",
                       defaults.version(), kFromNewerRelease);
  }
  ParameterReader reader(node);
  Op op = defaults.VisitFields(reader);
  TARN_RETURN_IF_ERROR(reader.Finish());
  return op;
}

absl::StatusOr<DType> DecodeDType(const std::string& name) {
  const auto* found = std::ranges::find(kDTypeNames, name);
  if (found == std::end(kDTypeNames)) {
    return Unsupported("the type ", Quote(name), " is unknown",
                       kFromNewerRelease);
  }
  return static_cast<DType>(found - std::begin(kDTypeNames));
}

void EncodeShape(DimsView dims, absl::Span<const int64_t> stored_index,
                 format::Shape& shape) {
  for (const int64_t dim : dims) {
    if (!IsOpen(dim)) {
      shape.add_dims(dim);
      continue;
    }
    const auto index = static_cast<size_t>(DimNameIndex(dim));
    shape.add_dims(index < stored_index.size() ? -2 - stored_index[index] : -1);
  }
}

absl::StatusOr<Dims> DecodeShape(const format::Shape& shape,
                                 int64_t name_count) {
  Dims dims;
  for (const int64_t dim : shape.dims()) {
    if (dim < -1 - name_count) {
      return Invalid("its shape has the size ", dim, ", but the file names ",
                     name_count, " dimensions");
    }
    dims.push_back(dim >= 0 ? dim : NamedDim(-2 - dim));
  }
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return dims;
}

namespace {

using StoredQuantizations =
    google::protobuf::RepeatedPtrField<format::Metadata::Quantization>;

void EncodeQuantizations(const QuantizationByName& all,
                         StoredQuantizations& stored) {
  for (const auto& [name, quantization] : all) {
    format::Metadata::Quantization& entry = *stored.Add();
    entry.set_name(name);
    entry.set_scale(quantization.scale);
    entry.set_zero_point(quantization.zero_point);
  }
}

absl::StatusOr<QuantizationByName> DecodeQuantizations(
    const StoredQuantizations& stored) {
  QuantizationByName all;
  for (const format::Metadata::Quantization& entry : stored) {
    if (!std::isfinite(entry.scale()) || entry.scale() <= 0) {
      return Invalid("the scale of ", Quote(entry.name()), " cannot be ",
                     entry.scale());
    }
    all[entry.name()] = {entry.scale(), entry.zero_point()};
  }
  return all;
}

}  // namespace

void EncodeMetadata(const Metadata& metadata, format::Metadata& stored) {
  for (const auto& [key, value] : metadata.properties) {
    format::Metadata::Property& property = *stored.add_properties();
    property.set_key(key);
    property.set_value(value);
  }
  for (const std::string& label : metadata.labels) stored.add_labels(label);
  EncodeQuantizations(metadata.input_quantization,
                      *stored.mutable_input_quantization());
  EncodeQuantizations(metadata.output_quantization,
                      *stored.mutable_output_quantization());
  for (const auto& [input, dims] : metadata.default_shapes) {
    format::Metadata::DefaultShape& shape = *stored.add_default_shapes();
    shape.set_input(input);
    shape.mutable_dims()->Add(dims.begin(), dims.end());
  }
  for (const auto& [name, bound] : metadata.max_dims) {
    format::Metadata::MaxDim& entry = *stored.add_max_dims();
    entry.set_name(name);
    entry.set_bound(bound);
  }
  if (!metadata.preprocessing) return;
  const Preprocessing& from = *metadata.preprocessing;
  format::Metadata::Preprocessing& to = *stored.mutable_preprocessing();
  to.mutable_mean()->Add(from.mean.begin(), from.mean.end());
  to.mutable_deviation()->Add(from.deviation.begin(), from.deviation.end());
  to.set_crop_fraction(from.crop_fraction);
  to.set_open_side(from.open_side);
  if (from.fit != Fit::kCrop) to.set_fit(static_cast<uint32_t>(from.fit));
  if (from.bgr) to.set_bgr(true);
  if (from.white != 1) to.set_white(from.white);
}

absl::StatusOr<Metadata> DecodeMetadata(const format::Metadata& stored) {
  Metadata metadata;
  for (const format::Metadata::Property& property : stored.properties()) {
    metadata.properties[property.key()] = property.value();
  }
  metadata.labels.assign(stored.labels().begin(), stored.labels().end());
  TARN_ASSIGN_OR_RETURN(metadata.input_quantization,
                        DecodeQuantizations(stored.input_quantization()));
  TARN_ASSIGN_OR_RETURN(metadata.output_quantization,
                        DecodeQuantizations(stored.output_quantization()));
  for (const format::Metadata::DefaultShape& shape : stored.default_shapes()) {
    metadata.default_shapes[shape.input()].assign(shape.dims().begin(),
                                                  shape.dims().end());
  }
  for (const format::Metadata::MaxDim& entry : stored.max_dims()) {
    metadata.max_dims[entry.name()] = entry.bound();
  }
  if (!stored.has_preprocessing()) return metadata;
  const format::Metadata::Preprocessing& from = stored.preprocessing();
  metadata.preprocessing = {
      .mean = {from.mean().begin(), from.mean().end()},
      .deviation = {from.deviation().begin(), from.deviation().end()},
      .crop_fraction = from.crop_fraction(),
      .open_side = from.open_side(),
      .fit = static_cast<Fit>(from.fit()),
      .bgr = from.bgr(),
      .white = from.white()};
  TARN_RETURN_IF_ERROR(
      WithContext(metadata.preprocessing->Check(), "the preprocessing"));
  return metadata;
}

}  // namespace tarn
