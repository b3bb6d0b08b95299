// An operator is an immutable, comparable struct of parameters with three
// hooks, as in MegEngine:
//
//   InferOutputAttrsFallible  The only validator; see inference.h.
//   ApplyOnVarNode            Adds the operator to a graph. Optional: the
//                             default adds one node; composites expand here.
//   ApplyOnPhysicalTensor     Runs on plain tensors that inference validated.
//                             It is the eager API, the constant folder and the
//                             kernel of last resort, so it allocates nothing.
//
// A .tarn file stores the parameters by name. An operator whose meaning changes
// says so with `static constexpr int kVersion`; see docs/format.md.
//
// Op holds any such struct by value, for code that knows no operator.

#ifndef TARN_ENGINE_GRAPH_OP_H_
#define TARN_ENGINE_GRAPH_OP_H_

#include <concepts>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/graph/fields.h"
#include "engine/graph/inference.h"
#include "engine/runtime/kernel.h"

namespace tarn {

class GraphBuilder;
struct Var;
using Vars = std::vector<Var*>;
using VarsView = absl::Span<Var* const>;

template <class T>
concept Operator =
    std::regular<T> && requires(const T op, T copy, FieldVisitor& visitor,
                                Descs inputs, const RunArgs& args) {
      { T::kName } -> std::convertible_to<absl::string_view>;
      copy.Fields(visitor);
      {
        op.InferOutputAttrsFallible(inputs)
      } -> std::same_as<absl::StatusOr<Inferred>>;
      { op.ApplyOnPhysicalTensor(args) } -> std::same_as<absl::Status>;
    };

// GCC 12 takes the move of an empty Dims for a read of uninitialized memory.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

class Op {
 public:
  template <class T>
    requires(!std::same_as<T, Op>) && Operator<T>
  // NOLINTNEXTLINE(google-explicit-constructor): every operator is an Op.
  Op(T op) : held_(std::make_shared<const Holder<T>>(std::move(op))) {}

  absl::string_view name() const { return held_->name; }

  int version() const { return held_->version; }

  // The parameters, or null if this is another operator.
  template <Operator T>
  const T* As() const {
    if (name() != T::kName) return nullptr;
    return &static_cast<const Holder<T>&>(*held_).op;
  }

  // Also holds the outputs to CheckShape, so that no operator has to.
  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;

  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const {
    return held_->Expand(*this, builder, inputs);
  }

  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const {
    return held_->Run(args);
  }

  // Shows the visitor a copy of the parameters, and returns that copy.
  Op VisitFields(FieldVisitor& visitor) const { return held_->Visit(visitor); }

  // The same operator with its default parameters.
  Op Defaults() const { return held_->Defaults(); }

  friend bool operator==(const Op& a, const Op& b) {
    return a.held_->Equals(b);
  }

 private:
  absl::StatusOr<Vars> AddAsOneNode(GraphBuilder& builder,
                                    VarsView inputs) const;

  // No method is defined out of line, or a program that has RTTI would look for
  // this type's in a library that has none.
  struct Interface {
    explicit Interface(absl::string_view op_name) : name(op_name) {}
    virtual ~Interface() = default;
    virtual absl::StatusOr<Inferred> Infer(Descs inputs) const = 0;
    virtual absl::StatusOr<Vars> Expand(const Op& self, GraphBuilder& builder,
                                        VarsView inputs) const = 0;
    virtual absl::Status Run(const RunArgs& args) const = 0;
    virtual Op Visit(FieldVisitor& visitor) const = 0;
    virtual Op Defaults() const = 0;
    virtual bool Equals(const Op& other) const = 0;

    absl::string_view name;
    int version = 1;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T value) : Interface(T::kName), op(std::move(value)) {
      if constexpr (requires { T::kVersion; }) version = T::kVersion;
    }

    absl::StatusOr<Inferred> Infer(Descs inputs) const override {
      return op.InferOutputAttrsFallible(inputs);
    }
    absl::StatusOr<Vars> Expand(const Op& self, GraphBuilder& builder,
                                VarsView inputs) const override {
      if constexpr (requires { op.ApplyOnVarNode(builder, inputs); }) {
        return op.ApplyOnVarNode(builder, inputs);
      } else {
        return self.AddAsOneNode(builder, inputs);
      }
    }
    absl::Status Run(const RunArgs& args) const override {
      return op.ApplyOnPhysicalTensor(args);
    }
    Op Visit(FieldVisitor& visitor) const override {
      T copy = op;
      copy.Fields(visitor);
      return copy;
    }
    Op Defaults() const override { return T{}; }
    bool Equals(const Op& other) const override {
      const T* same_kind = other.As<T>();
      return same_kind != nullptr && *same_kind == op;
    }

    T op;
  };

  std::shared_ptr<const Interface> held_;
};

#pragma GCC diagnostic pop

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_OP_H_
