package dev.tarn;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A graph and its weights, from a .tarn, ONNX or .tflite file. Any threads may use it at once. */
public final class Model implements AutoCloseable {
  private final Handle handle;
  private final List<TensorInfo> inputs;
  private final List<TensorInfo> outputs;
  private final List<String> labels;
  private final Preprocessing preprocessing;

  private Model(long model, ByteBuffer file) {
    handle = new Handle("model", model, Native::destroyModel, file);
    inputs = Native.list(Native::modelInput, model);
    outputs = Native.list(Native::modelOutput, model);
    List<String> names = new ArrayList<>();
    for (byte[] label : Native.list(Native::modelLabel, model)) {
      names.add(Utf8.decode(label));
    }
    labels = Collections.unmodifiableList(names);
    preprocessing = Preprocessing.unpack(Native.modelPreprocessing(model));
  }

  public static Model load(String path) {
    return load(path, new LoadOptions());
  }

  /** Maps a file, which must not change while the model, or a plan or session of it, is open. */
  public static Model load(String path, LoadOptions options) {
    byte[] name = Utf8.encode(path, "the path");
    return new Model(
        Native.loadFile(
            name, options.trustWeights, options.outputs, options.limits, options.signature),
        null);
  }

  public static Model load(ByteBuffer file) {
    return load(file, new LoadOptions());
  }

  /**
   * Reads a direct buffer in place. Tarn keeps it alive, and its bytes must not change, while the
   * model, or a plan or session of it, is open.
   */
  public static Model load(ByteBuffer file, LoadOptions options) {
    Buffers.require(Buffers.fault(file, false), "the model's buffer");
    ByteBuffer bytes = file.slice();
    return new Model(
        Native.loadBuffer(
            bytes, options.trustWeights, options.outputs, options.limits, options.signature),
        bytes);
  }

  public static Model load(int descriptor, long offset, long size) {
    return load(descriptor, offset, size, new LoadOptions());
  }

  /**
   * Maps {@code size} bytes of an open file, such as an asset stored in an APK; -1 stands for all
   * that follow {@code offset}. The descriptor stays yours, and may be closed at once.
   */
  public static Model load(int descriptor, long offset, long size, LoadOptions options) {
    return new Model(
        Native.loadDescriptor(
            descriptor,
            offset,
            size,
            options.trustWeights,
            options.outputs,
            options.limits,
            options.signature),
        null);
  }

  public List<TensorInfo> getInputs() {
    return inputs;
  }

  public List<TensorInfo> getOutputs() {
    return outputs;
  }

  /** The names of a classifier's classes; empty unless the file has them. */
  public List<String> getLabels() {
    return labels;
  }

  /** What the file says of its pictures; {@link Preprocessing#NONE} if nothing. */
  public Preprocessing getPreprocessing() {
    return preprocessing;
  }

  /** Free text that the file holds under {@code key}, or null. */
  public String property(String key) {
    long model = handle.acquire();
    try {
      return Utf8.decode(Native.modelProperty(model, Utf8.encode(key, "the key")));
    } finally {
      handle.release();
    }
  }

  /** Plans a model that has no open dimensions. */
  public Plan plan() {
    return plan(new Bindings());
  }

  /** Decides every shape, byte and kernel. Plans of a model share its weights. */
  public Plan plan(Bindings bindings) {
    long model = handle.acquire();
    try {
      return new Plan(bindings.with(given -> Native.createPlan(model, given)), handle.borrowed());
    } finally {
      handle.release();
    }
  }

  /** Every plan of the runner has {@code bindings}. The options may lend no arena. */
  public Runner newRunner(Bindings bindings, SessionOptions options) {
    if (options.arena != null) {
      throw new IllegalArgumentException("a runner makes its own arena");
    }
    long model = handle.acquire();
    try {
      long runner =
          bindings.with(
              given ->
                  options.withPool(
                      pool ->
                          Native.createRunner(model, given, options.threads, pool, options.seed)));
      return new Runner(runner, handle.borrowed());
    } finally {
      handle.release();
    }
  }

  /** Its plans and sessions go on working. */
  @Override
  public void close() {
    handle.close();
  }
}
