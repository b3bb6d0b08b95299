package dev.tarn;

import java.nio.ByteBuffer;
import java.util.AbstractMap;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** A plan with memory to run in. One thread at a time may run it, and any may cancel or close it. */
public final class Session implements AutoCloseable {
  private final Handle handle;
  private final List<TensorInfo> inputs;
  private final List<TensorInfo> outputs;
  private final State state;

  // Whoever sets `running` owns the arrays, which let a run make no garbage.
  private final AtomicBoolean running = new AtomicBoolean();
  private final ByteBuffer[] buffers; // The inputs, then the outputs.
  private final int[] ranges; // A position and a limit for each.

  Session(long session, List<TensorInfo> inputs, List<TensorInfo> outputs, Object borrowed) {
    handle = new Handle("session", session, Native::destroySession, borrowed);
    this.inputs = inputs;
    this.outputs = outputs;
    buffers = new ByteBuffer[inputs.size() + outputs.size()];
    ranges = new int[2 * buffers.length];
    state = new State(handle, Native.sessionState(session));
  }

  public State getState() {
    return state;
  }

  /** Runs a model that has one input and one output. */
  public void run(ByteBuffer input, ByteBuffer output) {
    long session = begin(1, 1);
    try {
      buffers[0] = input;
      buffers[1] = output;
      runOnBuffers(session);
    } finally {
      end();
    }
  }

  /**
   * Runs on buffers in the model's order, such as {@link TensorInfo#allocate} makes. An input has
   * exactly its tensor's bytes, and an output at least those of its largest shape. No output may
   * overlap another buffer.
   *
   * <p>After a failure the outputs hold garbage, and the session can run again.
   */
  public void run(ByteBuffer[] inputs, ByteBuffer[] outputs) {
    long session = begin(inputs.length, outputs.length);
    try {
      System.arraycopy(inputs, 0, buffers, 0, inputs.length);
      System.arraycopy(outputs, 0, buffers, inputs.length, outputs.length);
      runOnBuffers(session);
    } finally {
      end();
    }
  }

  /** The shape that a bounded input has in later runs. At first it is the largest. */
  public void setInputShape(int input, long... shape) {
    long session = handle.acquire();
    try {
      Native.setInputShape(session, input, shape);
    } finally {
      handle.release();
    }
  }

  /**
   * After {@link TarnException.Code#PAST_BOUND}: the name to give {@link Bindings#maxDim} for a new
   * plan, and the least that will do. Otherwise null.
   */
  public Map.Entry<String, Long> getExceededBound() {
    long session = handle.acquire();
    try {
      long[] needed = new long[1];
      String name = Utf8.decode(Native.exceededBound(session, needed));
      return name == null ? null : new AbstractMap.SimpleImmutableEntry<>(name, needed[0]);
    } finally {
      handle.release();
    }
  }

  /** The outputs as the last run left them. A bounded one lies at the start of its buffer. */
  public List<TensorInfo> getOutputs() {
    long session = handle.acquire();
    try {
      return Native.list(Native::sessionOutput, session);
    } finally {
      handle.release();
    }
  }

  /**
   * Makes one run throw {@link TarnException.Code#CANCELLED}: the run in progress, before its next
   * step, or else the next run. Cancels do not add up, and later runs are not affected. Once the
   * session is closed, it does nothing.
   */
  public void cancel() {
    long session = handle.tryAcquire();
    if (session != 0) {
      Native.cancel(session);
      handle.release();
    }
  }

  /** Cancels any run in progress, without waiting: the memory is freed when that returns. */
  @Override
  public void close() {
    long session = handle.tryAcquire();
    if (session != 0) {
      handle.close(); // First, so that no run begins after the cancelling.
      Native.cancel(session);
      handle.release();
    }
  }

  private long begin(int inputCount, int outputCount) {
    requireCount("inputs", inputs, inputCount);
    requireCount("outputs", outputs, outputCount);
    long session = handle.acquire();
    if (running.getAndSet(true)) {
      handle.release();
      throw new IllegalStateException("the session is already running; give each thread its own");
    }
    return session;
  }

  private void runOnBuffers(long session) {
    for (int i = 0; i < buffers.length; i++) {
      boolean written = i >= inputs.size();
      TensorInfo tensor = written ? outputs.get(i - inputs.size()) : inputs.get(i);
      String fault = Buffers.tensorFault(buffers[i], tensor.getType(), written);
      if (fault != null) {
        String role = written ? "output" : "input";
        Buffers.require(fault, "the buffer of " + role + " \"" + tensor.getName() + '"');
      }
      ranges[2 * i] = buffers[i].position();
      ranges[2 * i + 1] = buffers[i].limit();
    }
    Native.run(session, buffers, ranges, inputs.size());
  }

  private void end() {
    Arrays.fill(buffers, null);
    running.set(false);
    handle.release();
  }

  static void requireCount(String role, List<TensorInfo> tensors, int count) {
    if (count != tensors.size()) {
      throw new IllegalArgumentException(
          "the " + role + " are " + tensors + ", but the number of their buffers is " + count);
    }
  }
}
