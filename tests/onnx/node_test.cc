// ONNX's node tests. Each must be right, or be refused with a message and be on
// a list in refusals/. A list has a shell pattern on each line; one that
// matches no test, or a test that is right, is stale.
//
//   tools/bazel run //tests/onnx:node_test -- [--verbose] [PATTERN...]
//
// Patterns choose the tests to run; --verbose shows every outcome.

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "tests/onnx/node_case.h"
#include "tests/onnx/suite.h"

namespace tarn::test {
namespace {

namespace fs = std::filesystem;
using Kind = Outcome::Kind;

bool Matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

struct Refusal {
  std::string pattern;
  std::string list;
  bool was_matched = false;
};

std::vector<Refusal> ReadRefusals(const fs::path& folder) {
  std::vector<Refusal> refusals;
  for (const fs::directory_entry& list : fs::directory_iterator(folder)) {
    std::ifstream file(list.path());
    for (std::string line; std::getline(file, line);) {
      line = line.substr(0, line.find('#'));
      absl::StripAsciiWhitespace(&line);
      if (!line.empty()) refusals.push_back({line, list.path().filename()});
    }
  }
  return refusals;
}

// A list that expects `name` to be refused, or null.
const Refusal* Expect(const std::string& name, std::vector<Refusal>& refusals) {
  const Refusal* found = nullptr;
  for (Refusal& refusal : refusals) {
    if (!Matches(refusal.pattern, name)) continue;
    refusal.was_matched = true;
    found = &refusal;
  }
  return found;
}

// Why the outcome fails the run; empty if it does not.
std::string Complaint(Kind kind, const Refusal* listed) {
  if (kind == Kind::kWrong) return "WRONG";
  if (kind == Kind::kCrashed) return "CRASHED";
  if (kind == Kind::kRefused) return listed == nullptr ? "UNLISTED" : "";
  return listed == nullptr ? "" : absl::StrCat("STALE in ", listed->list);
}

struct Options {
  std::string wheel;
  std::string refusals_folder;
  bool verbose = false;
  std::vector<std::string> patterns = {};
};

int Run(const Options& options) {
  const auto cases = ReadNodeCases(options.wheel);
  if (!cases.ok()) {
    std::cerr << cases.status().message() << '\n';
    return 1;
  }
  std::vector<Refusal> refusals = ReadRefusals(options.refusals_folder);
  const std::string model_path =
      fs::temp_directory_path() / absl::StrCat("node_test_", getpid(), ".onnx");

  int ran = 0, right = 0, eligible = 0, eligible_right = 0, complaints = 0;
  for (const auto& [name, test] : *cases) {
    const Refusal* listed = Expect(name, refusals);
    if (!options.patterns.empty() &&
        std::ranges::none_of(options.patterns, [&name = name](const auto& p) {
          return Matches(p, name);
        })) {
      continue;
    }
    const Outcome outcome = RunNodeCase(test, model_path);
    const bool is_right = outcome.kind == Kind::kRight;
    const bool is_eligible = IsEligible(name, test);
    ++ran;
    right += is_right ? 1 : 0;
    eligible += is_eligible ? 1 : 0;
    eligible_right += is_eligible && is_right ? 1 : 0;

    std::string verdict = Complaint(outcome.kind, listed);
    complaints += verdict.empty() ? 0 : 1;
    if (verdict.empty() && !options.verbose) continue;
    if (verdict.empty()) verdict = is_right ? "right" : "refused";
    std::cout << verdict << ' ' << name << (is_right ? "" : ": ")
              << absl::StrReplaceAll(outcome.message,
                                     {{model_path + ": ", ""}, {"\n ", ""}})
              << '\n';
  }
  fs::remove(model_path);

  for (const Refusal& refusal : refusals) {
    if (refusal.was_matched) continue;
    std::cout << "STALE in " << refusal.list << ' ' << refusal.pattern
              << " matches no test\n";
    ++complaints;
  }
  std::cout << right << " of " << ran << " tests are right; " << eligible_right
            << " of the " << eligible
            << " on plain numbers without randomness, training or loops. "
            << complaints << " complaints.\n";
  return complaints == 0 && ran > 0 ? 0 : 1;
}

}  // namespace
}  // namespace tarn::test

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: node_test WHEEL REFUSALS [--verbose] [PATTERN...]\n";
    return 2;
  }
  tarn::test::Options options = {argv[1], argv[2]};
  for (const absl::string_view argument :
       absl::MakeSpan(argv + 3, argv + argc)) {
    if (argument == "--verbose") {
      options.verbose = true;
    } else {
      options.patterns.emplace_back(absl::StripPrefix(argument, "test_"));
    }
  }
  return tarn::test::Run(options);
}
