import Tarn

public enum Precision: UInt32, Sendable {
  case f32
  /// Allows f16 tensors and arithmetic on cores that have them. Inputs and outputs keep their types.
  case half
}

/// What closes a model's open dimensions, and else decides its plan.
public struct Bindings: Sendable {
  /// Sizes, by a dimension's name or as "INPUT:AXIS".
  public var dims: [String: Int]
  /// Bounds of dimensions that stay open, by the same names.
  public var maxDims: [String: Int]
  /// Whole shapes, by an input's name.
  public var shapes: [String: [Int]]
  /// From an output to the input that it becomes in the next run. The session keeps those itself.
  public var state: [String: String]
  public var precision: Precision

  public init(
    dims: [String: Int] = [:], maxDims: [String: Int] = [:], shapes: [String: [Int]] = [:],
    state: [String: String] = [:], precision: Precision = .f32
  ) {
    self.dims = dims
    self.maxDims = maxDims
    self.shapes = shapes
    self.state = state
    self.precision = precision
  }

  func makePlan(_ model: Model) throws -> Handle {
    let handle = try Handle(destroy: tarn_bindings_destroy) { try check(tarn_bindings_create(&$0)) }
    return try handle.use { bindings in
      for (name, size) in dims {
        try check(tarn_bindings_set_dim(bindings, withoutNul(name), Int64(size)))
      }
      for (name, bound) in maxDims {
        try check(tarn_bindings_set_max_dim(bindings, withoutNul(name), Int64(bound)))
      }
      for (name, shape) in shapes {
        let sizes = shape.map { Int64($0) }
        try check(tarn_bindings_set_shape(bindings, withoutNul(name), sizes, sizes.count))
      }
      // A dictionary's order changes from launch to launch, and the plan must not.
      for (output, input) in state.sorted(by: <) {
        try check(tarn_bindings_set_state(bindings, withoutNul(output), withoutNul(input)))
      }
      try check(tarn_bindings_set_precision(bindings, tarn_precision(precision.rawValue)))
      return try Handle(destroy: tarn_plan_destroy) { plan in
        try model.handle.use { try check(tarn_plan_create($0, bindings, &plan)) }
      }
    }
  }
}
