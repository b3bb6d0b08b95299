// ONNX's node tests. Each must be right, also when its model does not declare
// the sizes or the ranks of its inputs, and when its plan knows only bounds.
// The exceptions are listed, with a shell pattern on each line:
//
//   refusals/     Refused with a message. A pattern is stale if it matches no
//                 test, or one that runs.
//   disputed.txt  Right only within the absolute tolerance that follows the
//                 pattern, which is stale if no test needs it.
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
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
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

struct Listing {
  std::string pattern;
  std::string list;
  double tolerance = 0;
  bool was_matched = false;
};

void ReadList(const fs::path& path, std::vector<Listing>& listings) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line.substr(0, line.find('#')));
    Listing listing = {.list = path.filename()};
    words >> listing.pattern >> listing.tolerance;
    if (!listing.pattern.empty()) listings.push_back(listing);
  }
}

// A line that lists `name`, or null.
const Listing* Expect(const std::string& name, std::vector<Listing>& listings) {
  const Listing* found = nullptr;
  for (Listing& listing : listings) {
    if (!Matches(listing.pattern, name)) continue;
    listing.was_matched = true;
    found = &listing;
  }
  return found;
}

int ReportUnmatched(const std::vector<Listing>& listings) {
  int count = 0;
  for (const Listing& listing : listings) {
    if (listing.was_matched) continue;
    std::cout << "STALE in " << listing.list << ": no test needs "
              << listing.pattern << '\n';
    ++count;
  }
  return count;
}

// A model that runs as it is written must also run with less declared.
Outcome RunInEveryForm(const NodeCase& test, const std::string& model_path) {
  Outcome outcome = RunNodeCase(test, model_path);
  for (const Hidden hidden : {Hidden::kSizes, Hidden::kRanks}) {
    if (outcome.kind != Kind::kRight) break;
    outcome = RunNodeCase(Without(hidden, test), model_path);
    if (outcome.kind == Kind::kRight) continue;
    if (outcome.kind == Kind::kRefused) outcome.kind = Kind::kWrong;
    outcome.message.insert(
        0, hidden == Hidden::kSizes ? "without sizes: " : "without ranks: ");
  }
  if (outcome.kind != Kind::kRight) return outcome;
  outcome = RunNodeCase(Without(Hidden::kSizesOfFirst, test), model_path,
                        Told::kBounds);
  // No plan can leave a rank to the run, nor many sizes without any bound.
  for (const char* limit :
       {"the rank of its output", "different ranks", "max_plan_bytes"}) {
    if (absl::StrContains(outcome.message, limit)) return {Kind::kRight};
  }
  if (outcome.kind == Kind::kRefused) outcome.kind = Kind::kWrong;
  if (outcome.kind != Kind::kRight) outcome.message.insert(0, "with bounds: ");
  return outcome;
}

bool IsAllowed(NodeCase test, const Listing* allowance,
               const std::string& model_path) {
  if (allowance == nullptr) return false;
  test.absolute_tolerance = allowance->tolerance;
  return RunInEveryForm(test, model_path).kind == Kind::kRight;
}

// Why the outcome fails the run; empty if it does not.
std::string Complaint(Kind kind, const Listing* listed) {
  if (kind == Kind::kWrong) return "WRONG";
  if (kind == Kind::kCrashed) return "CRASHED";
  if (kind == Kind::kRefused) return listed == nullptr ? "UNLISTED" : "";
  return listed == nullptr ? "" : absl::StrCat("STALE in ", listed->list);
}

struct Options {
  std::string cases;
  fs::path lists;
  bool verbose = false;
  std::vector<std::string> patterns = {};
};

int Run(const Options& options) {
  const auto cases = ReadNodeCases(options.cases);
  if (!cases.ok()) {
    std::cerr << cases.status().message() << '\n';
    return 1;
  }
  std::vector<Listing> refusals;
  for (const fs::path& list :
       fs::directory_iterator(options.lists / "refusals")) {
    ReadList(list, refusals);
  }
  std::vector<Listing> allowances;
  ReadList(options.lists / "disputed.txt", allowances);
  const std::string model_path =
      fs::temp_directory_path() / absl::StrCat("node_test_", getpid(), ".onnx");

  int ran = 0, right = 0, disputed = 0, eligible = 0, eligible_right = 0;
  int complaints = 0;
  for (const auto& [name, test] : *cases) {
    const Listing* listed = Expect(name, refusals);
    if (!options.patterns.empty() &&
        std::ranges::none_of(options.patterns, [&name = name](const auto& p) {
          return Matches(p, name);
        })) {
      continue;
    }
    const Outcome outcome = RunInEveryForm(test, model_path);
    const bool is_right = outcome.kind == Kind::kRight;
    const bool is_disputed =
        outcome.kind == Kind::kWrong &&
        IsAllowed(test, Expect(name, allowances), model_path);
    const bool is_eligible = IsEligible(name, test);
    ++ran;
    right += is_right ? 1 : 0;
    disputed += is_disputed ? 1 : 0;
    eligible += is_eligible ? 1 : 0;
    eligible_right += is_eligible && is_right ? 1 : 0;

    std::string verdict =
        Complaint(is_disputed ? Kind::kRight : outcome.kind, listed);
    complaints += verdict.empty() ? 0 : 1;
    if (verdict.empty() && !options.verbose) continue;
    if (verdict.empty()) {
      verdict = is_right ? "right" : is_disputed ? "disputed" : "refused";
    }
    std::cout << verdict << ' ' << name << (is_right ? "" : ": ")
              << absl::StrReplaceAll(outcome.message,
                                     {{model_path + ": ", ""}, {"\n ", ""}})
              << '\n';
  }
  fs::remove(model_path);

  complaints += ReportUnmatched(refusals);
  if (options.patterns.empty()) complaints += ReportUnmatched(allowances);
  std::cout << right << " of " << ran << " tests are right; " << eligible_right
            << " of the " << eligible << " on plain numbers without training. "
            << disputed << " more are disputed. " << complaints
            << " complaints.\n";
  return complaints == 0 && ran > 0 ? 0 : 1;
}

}  // namespace
}  // namespace tarn::test

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: node_test CASES LISTS [--verbose] [PATTERN...]\n";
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
