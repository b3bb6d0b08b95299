#include "engine/graph/metadata.h"

#include <cmath>

#include "engine/base/status.h"

namespace tarn {
namespace {

constexpr double kLeastCropFraction = 1.0 / 16;
constexpr int64_t kMaxOpenSide = 1 << 14;

absl::Status CheckPerChannel(absl::string_view role,
                             const std::vector<float>& values, bool divides) {
  if (values.size() == 2 || values.size() > 3) {
    return Invalid("the ", role, " must have 1 or 3 values, not ",
                   values.size());
  }
  for (const float value : values) {
    if (!std::isfinite(value) || (divides && value == 0)) {
      return Invalid("the ", role, " cannot be ", value);
    }
  }
  return absl::OkStatus();
}

}  // namespace

Preprocessing Preprocessing::ImageNet() {
  return {.mean = {0.485F, 0.456F, 0.406F},
          .deviation = {0.229F, 0.224F, 0.225F},
          .crop_fraction = 224.0 / 256,
          .open_side = 224};
}

absl::Status Preprocessing::Check() const {
  TARN_RETURN_IF_ERROR(CheckPerChannel("mean", mean, /*divides=*/false));
  TARN_RETURN_IF_ERROR(
      CheckPerChannel("standard deviation", deviation, /*divides=*/true));
  if (std::isnan(crop_fraction) || crop_fraction < kLeastCropFraction ||
      crop_fraction > 1) {
    return Invalid("the crop must keep from ", kLeastCropFraction,
                   " to 1 of a side, not ", crop_fraction);
  }
  if (open_side < 0 || open_side > kMaxOpenSide) {
    return Invalid("an open side must be from 0 to ", kMaxOpenSide,
                   " pixels, not ", open_side);
  }
  if (fit > Fit::kStretch)
    return Invalid("there is no fit ", static_cast<uint32_t>(fit));
  if (!std::isfinite(white) || white <= 0)
    return Invalid("white cannot be ", white);
  return absl::OkStatus();
}

std::string ToString(const Quantization& quantization) {
  return absl::StrCat("scale ", quantization.scale, ", zero point ",
                      quantization.zero_point);
}

std::optional<Quantization> FindQuantization(const QuantizationByName& all,
                                             const std::string& name) {
  const auto found = all.find(name);
  if (found == all.end()) return std::nullopt;
  return found->second;
}

}  // namespace tarn
