// Prints the source of a BuiltinCatalog with just what some models need:
//
//   lean_catalog [--precision=f32|half] MODEL...
//
// The planner says what it uses for each, on every kind of processor. A plan
// for other shapes may miss a rewrite and be slower for that, but is never
// wrong. Without --precision=half, a plan that asks for that computes in f32.

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "api/tarn.h"
#include "api/usual_shapes.h"
#include "engine/base/quote.h"
#include "engine/base/target.h"
#include "engine/compiler/catalog_use.h"
#include "engine/graph/optional_inputs.h"
#include "ops/builtin.h"

namespace tarn {
namespace {

constexpr char kSource[] = R"(// Written by tools/lean/lean_catalog.cc.

#include <iterator>

#include "ops/builtin.h"
#include "ops/builtin_parts.h"

namespace tarn {

constexpr bool kUsed[] = {
$0};
static_assert(std::size(kUsed) == BuiltinParts::kCount,
              "another version of Tarn wrote this file");

constexpr bool IsUsed(int position) { return kUsed[position]; }

const Catalog& BuiltinCatalog() {
  static const Catalog& catalog =
      *new Catalog(FilteredCatalogOf<BuiltinParts, IsUsed>());
  return catalog;
}

}  // namespace tarn
)";

// Whether every plan of the model has the same shapes.
bool HasOneShape(const Model& model) {
  return model.optional_inputs().defaults.empty() &&
         std::ranges::all_of(model.graph().inputs(), [](const Var* input) {
           return input->desc.is_static();
         });
}

// At another size, any kernel that applies may be the best, and a node that
// was dead or idle may have work.
void AddUseAtOtherSizes(CatalogUse& use) {
  for (const auto& [op, kernels] : BuiltinCatalog().operators) {
    if (!use.operators.contains(op.name())) continue;
    const auto matched = [&](const KernelCandidate& kernel) {
      return use.matched_kernels.contains({op.name(), kernel.name});
    };
    const bool was_planned = std::ranges::any_of(kernels, matched);
    for (const KernelCandidate& kernel : kernels) {
      if (matched(kernel) || !was_planned) {
        use.chosen_kernels.emplace(op.name(), kernel.name);
      }
    }
  }
}

absl::StatusOr<CatalogUse> UseOf(const Model& model, Precision precision) {
  CatalogUse use;
  Bindings bindings = UsualShapes(model.graph());
  bindings.precision = precision;
  for (const Isa isa : kIsas) {
    // The second level decides which steps are joined.
    for (int64_t level2 = kSmallestCaches.level2;
         level2 <= kLargestCaches.level2; level2 *= 2) {
      for (const DotProduct dot : kDotProducts) {
        if (!Extends(dot, isa)) continue;
        Target target = {isa, {.level2 = level2}, dot};
        TARN_RETURN_IF_ERROR(model.Survey(bindings, target, use));
        // Again as a phone, or as one of AMD's cores.
        if (isa == Isa::kNeon) target.half = HalfMath::kF16;
        if (isa == Isa::kAvx512) {
          target.half = HalfMath::kBf16;
          target.caches.has_fast_memory = true;
        }
        if (target.half != HalfMath::kNone)
          TARN_RETURN_IF_ERROR(model.Survey(bindings, target, use));
      }
    }
  }
  if (!HasOneShape(model)) AddUseAtOtherSizes(use);
  return use;
}

// A line for each part. BuiltinParts lists them in the catalog's own order.
std::string ListParts(const CatalogUse& use) {
  std::string lines;
  const auto add = [&](bool is_used, auto... name) {
    absl::StrAppend(&lines, is_used ? "    true,   // " : "    false,  // ",
                    name..., "\n");
  };
  for (const auto& [op, kernels] : BuiltinCatalog().operators) {
    add(use.operators.contains(op.name()), op.name());
    for (const KernelCandidate& kernel : kernels) {
      add(use.chosen_kernels.contains({op.name(), kernel.name}), op.name(),
          ": ", kernel.name);
    }
  }
  for (const Rewrite& rewrite : BuiltinCatalog().rewrites) {
    add(use.rewrites.contains(rewrite.name), rewrite.name);
  }
  return lines;
}

absl::Status Run(absl::Span<char* const> arguments) {
  Precision precision = Precision::kF32;
  std::vector<const char*> paths;
  for (const char* argument : arguments) {
    absl::string_view name = argument;
    if (!absl::ConsumePrefix(&name, "--precision=")) {
      paths.push_back(argument);
    } else if (name == "f32" || name == "half") {
      precision = name == "half" ? Precision::kHalf : Precision::kF32;
    } else {
      return Invalid("--precision: expected f32 or half, not ", Quote(name));
    }
  }
  if (paths.empty()) return Invalid("a lean build needs at least one model");
  CatalogUse use;
  for (const char* path : paths) {
    TARN_ASSIGN_OR_RETURN(const Model model, LoadModel(path));
    absl::StatusOr<CatalogUse> more = UseOf(model, precision);
    TARN_RETURN_IF_ERROR(WithContext(
        more.status(),
        absl::StrCat(path,
                     ": cannot plan it; convert it with its dimensions "
                     "bound")));
    use.operators.merge(more->operators);
    use.rewrites.merge(more->rewrites);
    use.chosen_kernels.merge(more->chosen_kernels);
  }
  std::cout << absl::Substitute(kSource, ListParts(use));
  return absl::OkStatus();
}

}  // namespace
}  // namespace tarn

int main(int argc, char** argv) {
  const absl::Status status =
      tarn::Run(absl::MakeSpan(argv + 1, static_cast<size_t>(argc) - 1));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
