package dev.tarn;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Runs a model on inputs of any shape. It keeps plans for the shapes that it has met, and plans
 * again if a size passes its bound, so unlike a {@link Session} it allocates. Calls take turns, and
 * any thread may cancel or close it.
 */
public final class Runner implements AutoCloseable {
  /** An input with its shape, or an output. */
  public static final class Tensor {
    private final ByteBuffer elements;
    private final long[] shape;

    /** {@code elements} is direct, and holds exactly the tensor between its position and limit. */
    public Tensor(ByteBuffer elements, long... shape) {
      this.elements = elements;
      this.shape = shape.clone();
    }

    public ByteBuffer getElements() {
      return elements;
    }

    public long[] getShape() {
      return shape.clone();
    }
  }

  private final Handle handle;
  private final List<TensorInfo> inputs;
  private final State state;

  Runner(long runner, Object borrowed) {
    handle = new Handle("runner", runner, Native::destroyRunner, borrowed);
    inputs = Native.list(Native::runnerInput, runner);
    state = new State(handle, Native.runnerState(runner));
  }

  public State getState() {
    return state;
  }

  /** Takes the model's inputs in its order, and gives new buffers, but none of the state. */
  public synchronized List<Tensor> run(Tensor... tensors) {
    Session.requireCount("inputs", inputs, tensors.length);
    ByteBuffer[] buffers = new ByteBuffer[tensors.length];
    long[][] shapes = new long[tensors.length][];
    for (int i = 0; i < tensors.length; i++) {
      Buffers.require(
          Buffers.tensorFault(tensors[i].elements, inputs.get(i).getType(), false),
          "the buffer of input \"" + inputs.get(i).getName() + '"');
      buffers[i] = tensors[i].elements.slice();
      shapes[i] = tensors[i].shape;
    }
    long runner = handle.acquire();
    try {
      Native.runAny(runner, buffers, shapes);
      List<Tensor> outputs = new ArrayList<>();
      for (TensorInfo output : Native.list(Native::runnerOutput, runner)) {
        ByteBuffer elements = output.allocate();
        Native.copyRunnerOutput(runner, outputs.size(), elements);
        outputs.add(new Tensor(elements, output.getShape()));
      }
      return Collections.unmodifiableList(outputs);
    } finally {
      handle.release();
    }
  }

  /** As {@link Session#cancel}. */
  public void cancel() {
    long runner = handle.tryAcquire();
    if (runner != 0) {
      Native.cancelRunner(runner);
      handle.release();
    }
  }

  /** As {@link Session#close}. */
  @Override
  public void close() {
    long runner = handle.tryAcquire();
    if (runner != 0) {
      handle.close();
      Native.cancelRunner(runner);
      handle.release();
    }
  }
}
