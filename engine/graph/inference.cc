#include "engine/graph/inference.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/base/status.h"

namespace tarn {
namespace {

bool AllStatic(Descs descs) {
  return std::all_of(descs.begin(), descs.end(),
                     [](const TensorDesc& desc) { return desc.is_static(); });
}

std::string Range(int least, int most) {
  if (least == most) return absl::StrCat(least);
  if (most == INT32_MAX) return absl::StrCat("at least ", least);
  return absl::StrCat(least, " to ", most);
}

}  // namespace

DescList::DescList() = default;
DescList::DescList(std::initializer_list<TensorDesc> descs)
    : DescList(Descs(descs)) {}
DescList::DescList(Descs descs) : InlinedVector(descs.begin(), descs.end()) {}
DescList::DescList(const DescList&) = default;
DescList::DescList(DescList&&) noexcept = default;
DescList& DescList::operator=(const DescList&) = default;
DescList& DescList::operator=(DescList&&) noexcept = default;
DescList::~DescList() = default;

void DescList::push_back(const TensorDesc& desc) {
  InlinedVector::push_back(desc);
}

Inferred Inferred::From(Descs inputs, DescList outputs) {
  const bool validated = AllStatic(inputs) && AllStatic(outputs);
  return {.outputs = std::move(outputs), .validated = validated};
}

Inferred Inferred::Awaiting(InputIndices wanted, DescList outputs) {
  return {.outputs = std::move(outputs), .wanted_values = std::move(wanted)};
}

absl::Status CheckInputCount(Descs inputs, int least, int most) {
  const auto count = std::ssize(inputs);
  if (count >= least && count <= most) return absl::OkStatus();
  return Invalid("the number of inputs must be ", Range(least, most), ", not ",
                 count);
}

absl::Status CheckDType(absl::string_view role, const TensorDesc& desc,
                        absl::Span<const DType> allowed) {
  if (std::ranges::count(allowed, desc.dtype) > 0) return absl::OkStatus();
  std::string names;
  for (size_t i = 0; i < allowed.size(); ++i) {
    if (i > 0) names += i + 1 == allowed.size() ? " or " : ", ";
    names += Name(allowed[i]);
  }
  return Invalid(role, " must be ", names, ", not ", ToString(desc));
}

absl::Status CheckRank(absl::string_view role, const TensorDesc& desc,
                       int least, int most) {
  if (!desc.shape) return absl::OkStatus();
  const auto rank = std::ssize(*desc.shape);
  if (rank >= least && rank <= most) return absl::OkStatus();
  return Invalid(role, " must have rank ", Range(least, most), ", not ",
                 ToString(desc));
}

absl::Status CheckDims(absl::string_view role, const TensorDesc& desc,
                       DimsView expected) {
  if (!desc.shape || std::equal(desc.shape->begin(), desc.shape->end(),
                                expected.begin(), expected.end(), MayEqual)) {
    return absl::OkStatus();
  }
  return Invalid(role, " must have shape ", ToString(expected), ", not ",
                 ToString(*desc.shape));
}

}  // namespace tarn
