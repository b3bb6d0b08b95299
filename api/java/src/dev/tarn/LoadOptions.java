package dev.tarn;

/** How {@link Model#load} reads a file. Each setter returns this object. */
public final class LoadOptions {
  /** What a model may ask for. docs/api.md has the meanings and the defaults. */
  public enum Limit {
    // In the order of tarn_load_options.
    MAX_NODES,
    MAX_GRAPH_NESTING,
    MAX_CALL_DEPTH,
    MAX_FOLDED_BYTES,
    MAX_FOLDED_FLOPS,
    MAX_PLAN_BYTES,
    MAX_PLAN_FLOPS,
    MAX_LOOP_TRIPS
  }

  boolean trustWeights;
  byte[][] outputs = {};
  byte[] signature = {};
  final long[] limits = new long[Limit.values().length];

  public LoadOptions() {}

  /** Skips the checksums of a .tarn file's weights, and so their reading. */
  public LoadOptions trustWeights(boolean trust) {
    trustWeights = trust;
    return this;
  }

  /** Tensors to give instead of the model's outputs. */
  public LoadOptions outputs(String... names) {
    byte[][] encoded = new byte[names.length][];
    for (int i = 0; i < names.length; i++) {
      encoded[i] = Utf8.encode(names[i], "an output's name");
    }
    outputs = encoded;
    return this;
  }

  /** Which of a .tflite file's signatures to load, with its names for the inputs and outputs. */
  public LoadOptions signature(String name) {
    signature = Utf8.encode(name, "the signature");
    return this;
  }

  /** Changes a limit; 0 restores its default. */
  public LoadOptions limit(Limit limit, long value) {
    limits[limit.ordinal()] = value;
    return this;
  }
}
