#include "tests/support/kernel_check.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <memory>

#include "engine/compiler/catalog.h"
#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "tests/support/allocation_count.h"
#include "tests/support/guarded_bytes.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// Calls `visit(address, index)` on the elements in row-major order.
void ForEachElement(const TensorView& view,
                    absl::FunctionRef<void(std::byte*, int64_t)> visit) {
  const int64_t size = view.size();
  for (int64_t index = 0; index < size; ++index) {
    int64_t offset = 0;
    int64_t rest = index;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      offset += rest % view.dims[axis] * view.strides[axis];
      rest /= view.dims[axis];
    }
    visit(view.as<std::byte>() + offset * SizeOf(view.dtype), index);
  }
}

struct Scenario {
  int threads = 1;
  bool sliced = false;
  int in_place_input = -1;
};

// Gives an operand its final strides, and poisoned memory.
TensorView Place(Operand& operand, const OperandLayout& layout, bool sliced,
                 std::deque<GuardedBytes>& memory) {
  operand.strides = layout.strides;
  const Dims order = AxisOrder(operand.dims, operand.strides);
  const int axis =
      layout.slice_axis == OperandLayout::kEveryAxis && !order.empty()
          ? static_cast<int>(order.back())
          : layout.slice_axis;
  if (sliced && axis >= 0 && operand.constant == nullptr &&
      RowPitch(operand.dims, operand.strides, axis)) {
    Operand wider = operand;
    wider.dims[axis] += 3;
    wider.strides.assign(wider.rank(), 0);  // No layout yet.
    operand.strides = OperandLayout::Rows(wider, axis).strides;
  }
  int64_t extent = std::min<int64_t>(operand.size(), 1);
  for (int i = 0; i < operand.rank() && operand.size() > 0; ++i) {
    extent += (operand.dims[i] - 1) * operand.strides[i];
  }
  return {operand.dtype, operand.dims, operand.strides,
          memory.emplace_back(extent * SizeOf(operand.dtype)).data()};
}

// A plain copy.
Tensor Extract(const TensorView& view) {
  Tensor tensor = Must(Tensor::Allocate(view.dtype, view.dims));
  const int64_t size = SizeOf(view.dtype);
  ForEachElement(view, [&](std::byte* element, int64_t index) {
    std::memcpy(tensor.mutable_data() + index * size, element, size);
  });
  return tensor;
}

const ThreadPool& Pool(int threads) {
  static const auto& three = *new auto(Must(ThreadPool::Create(3)));
  static const ThreadPool one;
  return threads == 1 ? one : *three;
}

std::vector<Tensor> RunScenario(const KernelCandidate& candidate,
                                KernelQuery query, const KernelMatch& match,
                                absl::Span<const Tensor> values,
                                const Scenario& scenario) {
  std::deque<GuardedBytes> input_memory;
  std::deque<GuardedBytes> output_memory;
  std::vector<TensorView> inputs;
  std::vector<TensorView> outputs;
  for (size_t i = 0; i < values.size(); ++i) {
    inputs.push_back(
        Place(query.inputs[i], match.inputs[i], scenario.sliced, input_memory));
    const int64_t size = SizeOf(values[i].dtype());
    ForEachElement(inputs.back(), [&](std::byte* element, int64_t index) {
      std::memcpy(element, values[i].data() + index * size, size);
    });
    if (match.inputs[i].consumed) inputs.back().data = nullptr;
  }

  std::vector<Tensor> results;
  for (size_t i = 0; i < match.view_offsets.size(); ++i) {
    const Operand& output = query.outputs[i];
    results.push_back(
        Extract({output.dtype, output.dims, match.outputs[i].strides,
                 inputs[0].as<std::byte>() +
                     match.view_offsets[i] * SizeOf(output.dtype)}));
  }
  if (!results.empty()) return results;

  outputs.reserve(query.outputs.size());
  for (size_t i = 0; i < query.outputs.size(); ++i) {
    outputs.push_back(Place(query.outputs[i], match.outputs[i], scenario.sliced,
                            output_memory));
  }
  if (scenario.in_place_input >= 0) {
    outputs[0].data = inputs[scenario.in_place_input].data;
  }

  WeightCache weights;
  const ThreadPool& threads = Pool(scenario.threads);
  const std::unique_ptr<Kernel> kernel =
      Must(candidate.prepare(query, weights));
  const ScratchSize scratch_size = kernel->scratch_size();
  const GuardedBytes scratch(scratch_size.Total(threads.size()));
  const int64_t allocations = AllocationCount();
  const absl::Status status =
      kernel->Run({inputs, outputs, threads, scratch.data(), scratch_size});
  EXPECT_EQ(AllocationCount() - allocations, 0) << "Run allocates";
  EXPECT_TRUE(Succeeds(status));

  for (size_t i = 0; i < outputs.size(); ++i) {
    results.push_back(Extract(outputs[i]));
    ForEachElement(outputs[i], [&](std::byte* element, int64_t) {
      std::memset(element, kPoison, SizeOf(outputs[i].dtype));
    });
    EXPECT_TRUE(output_memory[i].IsAllPoison())
        << "a write outside output " << i;
  }
  return results;
}

void ExpectAllClose(absl::Span<const Tensor> actual,
                    absl::Span<const Tensor> expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(Close(actual[i], expected[i], tolerance)) << "output " << i;
  }
}

void ExpectAllIdentical(absl::Span<const Tensor> actual,
                        absl::Span<const Tensor> expected) {
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(Identical(actual[i], expected[i])) << "output " << i;
  }
}

void CheckMatch(const KernelCandidate& candidate, const KernelQuery& query,
                const KernelMatch& match, const KernelCheck& check,
                absl::Span<const Tensor> expected) {
  ASSERT_EQ(match.inputs.size(), query.inputs.size());
  ASSERT_EQ(match.outputs.size(), query.outputs.size());
  const auto run = [&](const Scenario& scenario) {
    return RunScenario(candidate, query, match, check.inputs, scenario);
  };
  const std::vector<Tensor> results = run({});
  ExpectAllClose(results, expected, check.tolerance);
  if (!match.view_offsets.empty()) return;
  {
    SCOPED_TRACE("on three threads");
    ExpectAllIdentical(run({.threads = 3}), results);
  }
  {
    SCOPED_TRACE("as slices of wider tensors");
    ExpectAllClose(run({.sliced = true}), expected, check.tolerance);
  }
  for (const int index : match.in_place_inputs) {
    const Operand& input = query.inputs[index];
    const Operand& output = query.outputs[0];
    if (input.dims != output.dims || input.bytes() != output.bytes() ||
        match.inputs[index].consumed ||
        !SameLayout(input.dims, match.inputs[index].strides,
                    match.outputs[0].strides)) {
      continue;
    }
    SCOPED_TRACE("in place");
    ExpectAllIdentical(run({.threads = 3, .in_place_input = index}), results);
  }
}

KernelQuery MakeQuery(const KernelCheck& check, const Target& target,
                      absl::Span<const Tensor> outputs, bool channels_last) {
  static const Catalog no_others;
  KernelQuery query{check.op, target, no_others};
  for (int i = 0; i < std::ssize(check.inputs); ++i) {
    const Tensor& input = check.inputs[i];
    const bool constant = check.constant_inputs.contains(i);
    query.inputs.push_back({input.dtype(), input.dims(),
                            channels_last && !constant
                                ? ChannelsLastStrides(input.dims())
                                : PlainStrides(input.dims()),
                            constant ? &input : nullptr});
  }
  for (const Tensor& output : outputs) {
    query.outputs.push_back(
        {output.dtype(), output.dims(), PlainStrides(output.dims())});
  }
  return query;
}

bool SameLayouts(const KernelMatch& a, const KernelMatch& b) {
  const auto same = [](const OperandLayout& x, const OperandLayout& y) {
    return x.strides == y.strides;
  };
  return std::ranges::equal(a.inputs, b.inputs, same) &&
         std::ranges::equal(a.outputs, b.outputs, same);
}

}  // namespace

std::set<std::string> CheckKernels(absl::Span<const KernelCandidate> candidates,
                                   const KernelCheck& check) {
  std::string subject = ToString(check.op);
  for (const Tensor& input : check.inputs) {
    subject += " " + ToString(input.dtype(), input.dims());
  }
  SCOPED_TRACE(subject);
  const std::vector<Tensor> expected =
      check.expected.empty() ? Must(ApplyHook(check.op, check.inputs))
                             : check.expected;
  std::set<std::string> matched;
  if (std::ranges::all_of(expected,
                          [](const Tensor& t) { return t.size() == 0; })) {
    return matched;
  }
  const bool has_bytes = std::ranges::any_of(check.inputs, [](const Tensor& t) {
    return t.dtype() == DType::kI8 || t.dtype() == DType::kU8;
  });
  // The f16 loops are compiled once.
  const auto once = [](absl::FunctionRef<void()> body) { body(); };
  (check.half != HalfMath::kNone ? +once
   : has_bytes                   ? ForEachIsaAndDotProduct
                                 : ForEachIsa)([&] {
    Target target = Target::Host();
    target.half = check.half;
    for (const KernelCandidate& candidate : candidates) {
      absl::StatusOr<KernelMatch> previous;
      for (const bool channels_last : {false, true}) {
        const KernelQuery query =
            MakeQuery(check, target, expected, channels_last);
        const absl::StatusOr<KernelMatch> match = candidate.match(query);
        if (!match.ok() || (previous.ok() && SameLayouts(*match, *previous))) {
          continue;
        }
        SCOPED_TRACE(absl::StrCat(candidate.name, ", offered ",
                                  channels_last ? "channels-last" : "plain"));
        matched.emplace(candidate.name);
        CheckMatch(candidate, query, *match, check, expected);
        previous = match;
      }
    }
  });
  return matched;
}

}  // namespace tarn::test
