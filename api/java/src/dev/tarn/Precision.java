package dev.tarn;

/** How exactly a plan must compute. Inputs, outputs and state keep their types either way. */
public enum Precision {
  // In the order of tarn_precision.
  F32,
  /** Allows f16 on Arm, and products of bf16 on x86-64, where they are faster. */
  HALF
}
