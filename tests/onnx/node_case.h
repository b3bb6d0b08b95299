// Running one of ONNX's node tests as a user of the API would.

#ifndef TARN_TESTS_ONNX_NODE_CASE_H_
#define TARN_TESTS_ONNX_NODE_CASE_H_

#include <cstdint>
#include <string>

#include "tests/onnx/suite.h"

namespace tarn::test {

struct Outcome {
  enum class Kind : uint8_t {
    kRight,
    kRefused,  // When loading or planning. A model that plans must run.
    kWrong,
    kCrashed,
  };

  Kind kind;
  std::string message = {};
};

// What the planner is told of the inputs.
enum class Told : uint8_t {
  kValues,
  // Their shapes, but for bounds on the open dimensions, which are then larger
  // than the sizes that come. A run must allocate nothing.
  kBounds,
};

// Runs in a process of its own, so that a crash or a hang ends only this test.
// The model is written to `model_path` first.
Outcome RunNodeCase(const NodeCase& test, const std::string& model_path,
                    Told told = Told::kValues);

enum class Hidden : uint8_t { kSizes, kRanks, kSizesOfFirst };

// The same test of a model that does not declare these for its inputs, so that
// its nodes are imported before they are known.
NodeCase Without(Hidden hidden, NodeCase test);

// Whether the test has only tensors of plain numbers going in and out, and no
// training.
bool IsEligible(const std::string& name, const NodeCase& test);

}  // namespace tarn::test

#endif  // TARN_TESTS_ONNX_NODE_CASE_H_
