#include "engine/compiler/lower.h"

#include <atomic>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "engine/compiler/hook_kernel.h"
#include "engine/compiler/plan_limits.h"
#include "engine/compiler/size_rule.h"
#include "engine/graph/printer.h"
#include "engine/memory/arena_planner.h"

namespace tarn {
namespace {

using Region = Placement::Region;

class CopyKernel final : public Kernel {
 public:
  explicit CopyKernel(const Catalog& catalog) : copy_(catalog.copy) {}

  absl::Status Run(const RunArgs& args) const override {
    copy_(args.inputs.front(), args.outputs.front(), args.threads);
    return absl::OkStatus();
  }

 private:
  decltype(Catalog::copy) copy_;
};

class Lowering {
 public:
  Lowering(const Bounds& bounds, Schedule schedule, const Catalog& catalog,
           const Target& target, WeightCache& weights)
      : bounds_(bounds),
        schedule_(std::move(schedule)),
        catalog_(catalog),
        target_(target),
        weights_(weights),
        constant_index_(schedule_.values.size(), -1) {}

  absl::StatusOr<Plan> Run(const Graph& graph) && {
    const Limits& limits = graph.limits();
    static std::atomic<uint64_t> plans_made = 0;
    plan_.serial = ++plans_made;
    plan_.isa = target_.isa;
    plan_.dot = target_.dot;
    plan_.half = target_.half;
    plan_.arm_count = schedule_.arm_count;
    plan_.max_loop_trips = limits.max_loop_trips;
    PairLoops();
    TARN_RETURN_IF_ERROR(PlaceInArena());
    TARN_RETURN_IF_ERROR(CheckMemory(limits));
    plan_.constants.emplace_back();  // Null, for operands that were consumed.
    plan_.steps.reserve(schedule_.steps.size());
    for (ScheduledStep& scheduled : schedule_.steps) {
      Step& step = plan_.steps.emplace_back();
      if (scheduled.node != nullptr) {
        step.node = scheduled.node->origin.name;
        step.where = Describe(scheduled.node->origin);
      }
      TARN_RETURN_IF_ERROR(WithContext(LowerStep(scheduled, step), step.where));
    }
    TARN_RETURN_IF_ERROR(CheckMemory(limits));  // Now with the scratch.
    // Constants that no stored form replaced may have been read by folding.
    TARN_RETURN_IF_ERROR(weights_.VerifyUnreplaced());
    ListPorts(graph);
    return std::move(plan_);
  }

 private:
  void ListPorts(const Graph& graph) {
    plan_.states = std::move(schedule_.states);
    plan_.copy = catalog_.copy;
    for (const Var* input : graph.inputs()) {
      const auto state = std::ranges::find_if(plan_.states, [&](const auto& s) {
        return s.spec.input == input->name;
      });
      (state == plan_.states.end() ? plan_.inputs.emplace_back()
                                   : state->past) = PortOf(input->name, input);
    }
    for (const GraphOutput& output : graph.outputs()) {
      const auto state = std::ranges::find_if(plan_.states, [&](const auto& s) {
        return s.spec.output == output.name;
      });
      (state == plan_.states.end() ? plan_.outputs.emplace_back()
                                   : state->present) =
          PortOf(output.name, output.var);
    }
  }

  int ShapeIndex(const Var* var) {
    if (var->desc.is_static()) return kStaticShape;
    const auto [entry, is_new] =
        shape_index_.try_emplace(var, plan_.shapes.size());
    if (is_new) plan_.shapes.push_back(bounds_.ShapeOf(var));
    return entry->second;
  }

  Port PortOf(const std::string& name, const Var* var) {
    return {.name = name,
            .dtype = var->desc.dtype,
            .dims = *bounds_.Largest(var).shape,
            .shape = ShapeIndex(var)};
  }

  void PairLoops() {
    std::vector<int> beginnings;
    for (int now = 0; now < std::ssize(schedule_.steps); ++now) {
      Flow& flow = schedule_.steps[now].flow;
      if (flow.kind == Flow::Kind::kLoopBegin) beginnings.push_back(now);
      if (flow.kind != Flow::Kind::kLoopEnd) continue;
      flow.partner = beginnings.back();
      schedule_.steps[flow.partner].flow.partner = now;
      beginnings.pop_back();
    }
  }

  absl::Status PlaceInArena() {
    std::vector<Block> blocks(schedule_.values.size());  // By owner.
    Checked total = 0;
    const auto touch = [&](ValueId id, int now) {
      const ValueId owner = schedule_.Owner(id);
      const Value& value = schedule_.values[owner];
      if (value.region != Region::kArena) return;
      if (blocks[owner].size == 0) {
        blocks[owner] = {RoundUp(value.operand.bytes(), kAlignment), now, now,
                         value.operand.is_bounded()};
        total = total + blocks[owner].size;
      }
      blocks[owner].last_step = now;
    };
    for (int now = 0; now < std::ssize(schedule_.steps); ++now) {
      const ScheduledStep& step = schedule_.steps[now];
      for (const ValueId id : step.inputs) touch(id, now);
      for (const ValueId id : step.outputs) touch(id, now);
      if (step.flow.kind == Flow::Kind::kLoopBegin) {
        // Each trip adds to the loop's results.
        for (const ValueId id : schedule_.steps[step.flow.partner].outputs)
          touch(id, now);
      }
      if (step.flow.kind != Flow::Kind::kLoopEnd) continue;
      // What the body reads from before the loop must last for every trip.
      for (int inner = step.flow.partner + 1; inner < now; ++inner) {
        for (const ValueId id : schedule_.steps[inner].inputs) {
          if (blocks[schedule_.Owner(id)].first_step <= step.flow.partner)
            touch(id, now);
        }
      }
    }
    if (!(total * 4).value()) {
      return Invalid("the model's tensors take more than 2^61 bytes");
    }
    arena_ = PlanArena(blocks);
    plan_.tensor_bytes = arena_.size;
    plan_.live_bytes = PeakLiveBytes(blocks);
    return absl::OkStatus();
  }

  absl::Status CheckMemory(const Limits& limits) {
    auto bytes = static_cast<double>(plan_.tensor_bytes) +
                 static_cast<double>(plan_.ScratchBytes(/*threads=*/1));
    for (ValueId id = 0; id < std::ssize(schedule_.values); ++id) {
      const Value& value = schedule_.values[id];
      if (schedule_.Owner(id) == id && value.region != Region::kArena &&
          value.region != Region::kConstant) {
        bytes += static_cast<double>(value.operand.bytes());
      }
    }
    return CheckPlanBytes("the plan", bytes, limits);
  }

  // The elements of a constant, aligned and in the layout that was asked for.
  absl::StatusOr<Tensor> Materialize(const Operand& operand,
                                     bool may_be_unaligned) {
    const Tensor& constant = *operand.constant;
    if ((may_be_unaligned || constant.is_aligned()) &&
        IsPlain(operand.dims, operand.strides)) {
      TARN_RETURN_IF_ERROR(weights_.Verify(constant));
      plan_.weight_bytes += constant.bytes();
      return constant;
    }
    return weights_.Pack(
        constant, ToString(operand.strides), constant.bytes(),
        [&](const Tensor& source, void* packed) {
          catalog_.copy(source.view(),
                        {operand.dtype, operand.dims, operand.strides, packed},
                        ThreadPool());
        });
  }

  absl::StatusOr<Placement> Place(ValueId id, const OperandLayout& layout) {
    const ValueId owner_id = schedule_.Owner(id);
    const Value& owner = schedule_.values[owner_id];
    const Value& value = schedule_.values[id];
    Placement placement{owner.region,         owner.port,
                        value.offset,         value.operand.dtype,
                        value.operand.dims,   value.operand.strides,
                        ShapeIndex(value.var)};
    if (owner.region == Region::kArena) {
      placement.offset += arena_.offsets[owner_id];
    } else if (owner.region == Region::kConstant && !layout.consumed) {
      int& index = constant_index_[owner_id];
      if (index < 0 ||
          !(layout.may_be_unaligned || plan_.constants[index].is_aligned())) {
        index = static_cast<int>(plan_.constants.size());
        TARN_ASSIGN_OR_RETURN(
            plan_.constants.emplace_back(),
            Materialize(owner.operand, layout.may_be_unaligned));
      }
      placement.index = index;
    }
    return placement;
  }

  absl::Status PlaceAll(absl::Span<const ValueId> ids,
                        absl::Span<const OperandLayout> layouts,
                        std::vector<Placement>& placements) {
    placements.reserve(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      TARN_ASSIGN_OR_RETURN(placements.emplace_back(),
                            Place(ids[i], layouts[i]));
    }
    return absl::OkStatus();
  }

  std::vector<Operand> Operands(absl::Span<const ValueId> ids) {
    std::vector<Operand> operands;
    operands.reserve(ids.size());
    for (const ValueId id : ids) {
      operands.push_back(schedule_.values[id].operand);
      operands.back().in_arena =
          schedule_.values[schedule_.Owner(id)].region == Region::kArena;
    }
    return operands;
  }

  absl::Status LowerStep(ScheduledStep& scheduled, Step& step) {
    const KernelMatch& match = scheduled.match;
    TARN_RETURN_IF_ERROR(PlaceAll(scheduled.inputs, match.inputs, step.inputs));
    TARN_RETURN_IF_ERROR(
        PlaceAll(scheduled.outputs, match.outputs, step.outputs));
    for (const auto* placements : {&step.inputs, &step.outputs}) {
      for (const Placement& placement : *placements) {
        step.bytes += ElementCount(placement.dims) * SizeOf(placement.dtype);
      }
    }
    step.flow = scheduled.flow;
    step.arms = std::move(scheduled.arms);
    if (scheduled.is_copy) {
      step.op = step.op_with_parameters = "Copy";
      step.kernel = "relayout";
      step.code = std::make_unique<CopyKernel>(catalog_);
      return absl::OkStatus();
    }

    const Node& node = *scheduled.node;
    const Op& op = node.op;
    step.op = std::string(op.name());
    step.op_with_parameters = ToString(op);
    if (step.flow.kind != Flow::Kind::kNone) {
      step.kernel = "flow";
      return absl::OkStatus();
    }
    const bool is_bounded = HasRunTimeSizes(node);
    TARN_ASSIGN_OR_RETURN(
        const Inferred inferred,
        op.InferOutputAttrsFallible(bounds_.IsConsistent(node)
                                        ? bounds_.LargestInputs(node)
                                        : node.InputDescs()));
    step.flops = static_cast<int64_t>(std::min(inferred.flops, 0x1p62));
    step.is_random = inferred.is_random;
    step.declined = std::move(scheduled.declined);
    if (is_bounded) step.size_rule = MakeSizeRule(node, bounds_);

    const KernelCandidate* candidate = scheduled.candidate;
    step.kernel = std::string(candidate == nullptr ? "plain" : candidate->name);
    if (candidate == nullptr ||
        (is_bounded && candidate->prepare == PrepareHook)) {
      step.takes_inferred_scratch = is_bounded;
      step.code = MakeHookKernel(
          op, is_bounded ? BoundScratch(node, bounds_) : inferred.scratch_size);
      return absl::OkStatus();
    }
    if (!match.view_offsets.empty()) return absl::OkStatus();
    TARN_ASSIGN_OR_RETURN(
        step.code,
        candidate->prepare({op, target_, catalog_, Operands(scheduled.inputs),
                            Operands(scheduled.outputs), is_bounded,
                            bounds_.IsConsistent(node)},
                           weights_));
    step.stages = step.code->stages();
    return absl::OkStatus();
  }

  const Bounds& bounds_;
  Schedule schedule_;
  const Catalog& catalog_;
  const Target& target_;
  WeightCache& weights_;
  std::vector<int> constant_index_;  // By owner.
  std::map<const Var*, int> shape_index_;
  ArenaLayout arena_;
  Plan plan_;
};

}  // namespace

absl::StatusOr<Plan> Lower(const Graph& graph, const Bounds& bounds,
                           Schedule schedule, const Catalog& catalog,
                           const Target& target, WeightCache& weights) {
  absl::StatusOr<Plan> plan =
      Lowering(bounds, std::move(schedule), catalog, target, weights)
          .Run(graph);
  // After a failure too, or the next plan would count this one's requests.
  const int64_t packed_bytes = weights.FinishPlan();
  if (plan.ok()) plan->weight_bytes += packed_bytes;
  return plan;
}

}  // namespace tarn
