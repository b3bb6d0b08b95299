// Calls one operator, without a model: prints the maxima of pairs.

#include <iostream>

#include "api/operators.h"
#include "api/tarn.h"

namespace {

absl::Status PrintMaxima() {
  const tarn::Pooling pairs{
      .window = {2}, .ceil_mode = true, .spatial_rank = 1};
  TARN_ASSIGN_OR_RETURN(const tarn::Tensor x,
                        tarn::Tensor::Of<float>({1, 5}, {3, 1, 4, 1, 5}));
  TARN_ASSIGN_OR_RETURN(const auto outputs, tarn::ApplyEagerly(pairs, {x}));
  for (int64_t i = 0; i < outputs[0].size(); ++i) {
    std::cout << outputs[0].data<float>()[i] << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main() {
  const absl::Status status = PrintMaxima();
  if (!status.ok()) std::cerr << "pool: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
