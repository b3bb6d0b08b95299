// The C API's handles, with destructors, for tests.

#ifndef TARN_TESTS_API_C_HANDLES_H_
#define TARN_TESTS_API_C_HANDLES_H_

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tarn/tarn.h"

namespace tarn::test {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

testing::AssertionResult Ok(tarn_status status);
testing::AssertionResult Gives(tarn_status status, tarn_status expected,
                               absl::string_view text);

// A .tarn file of a graph text.
std::string FileOf(absl::string_view text);

// `file` must outlive the model.
Owned<tarn_model> Load(const std::string& file,
                       const tarn_load_options* options = nullptr);

// Binds the dimension "n", unless `n` is negative.
Owned<tarn_plan> PlanOf(const tarn_model* model, int64_t n = -1);

Owned<tarn_session> SessionOf(const tarn_plan* plan,
                              const tarn_session_options* options = nullptr);

// For a model with one f32 input and one f32 output.
tarn_status RunInto(tarn_session* session, const std::vector<float>& input,
                    std::vector<float>& output);
std::vector<float> RunOn(tarn_session* session,
                         const std::vector<float>& input);

}  // namespace tarn::test

#endif  // TARN_TESTS_API_C_HANDLES_H_
