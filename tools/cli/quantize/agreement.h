// How close one model's outputs are to another's, over any number of samples.

#ifndef TARN_TOOLS_CLI_QUANTIZE_AGREEMENT_H_
#define TARN_TOOLS_CLI_QUANTIZE_AGREEMENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "tools/files/named_tensor.h"

namespace tarn {

class OutputAgreement {
 public:
  explicit OutputAgreement(std::string name) : name_(std::move(name)) {}

  // The two have one type and shape.
  void Add(const Tensor& actual, const Tensor& expected);

  const std::string& name() const { return name_; }

  // For floats, the norm of the differences over that of the expected values,
  // where those are finite. Otherwise, the share of the elements that differ.
  double relative_error() const;

  // For what may be a classifier's scores, the share of the rows that have the
  // same best class.
  std::optional<double> same_best_class() const;

 private:
  std::string name_;
  bool is_float_ = true;
  double difference_ = 0;
  double total_ = 0;
  int64_t rows_ = 0;
  int64_t same_rows_ = 0;
};

struct Agreement {
  absl::Status Add(absl::Span<const NamedTensor> actual,
                   absl::Span<const NamedTensor> expected);

  // That of the worst output.
  double relative_error() const;

  std::vector<OutputAgreement> outputs;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_AGREEMENT_H_
