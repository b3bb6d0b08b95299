package dev.tarn;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongFunction;

/**
 * What a session or a runner keeps between runs: the pairs of {@link Bindings#state}, and a .tflite
 * model's variables. A run that fails leaves it as it was. It is not for use during a run, and
 * closes with its owner.
 */
public final class State {
  private final Handle owner;
  private final long address;

  State(Handle owner, long address) {
    this.owner = owner;
    this.address = address;
  }

  /** Back to the start: zeros, a cache without entries, or a variable's initial value. */
  public void reset() {
    use(
        state -> {
          Native.resetState(state);
          return null;
        });
  }

  /** The entries of the longest cache. */
  public long getLength() {
    return use(Native::stateLength);
  }

  /** Keeps the first {@code length} entries of every cache. */
  public void truncate(long length) {
    use(
        state -> {
          Native.truncateState(state, length);
          return null;
        });
  }

  /** The tensors in their present shapes, under the names of their inputs. */
  public List<TensorInfo> getTensors() {
    return use(state -> Native.list(Native::stateTensor, state));
  }

  /** A copy. */
  public Runner.Tensor get(String name) {
    TensorInfo tensor = find(name);
    ByteBuffer elements = tensor.allocate();
    return use(
        state -> {
          Native.getState(state, Utf8.encode(name, "the name"), elements);
          return new Runner.Tensor(elements, tensor.getShape());
        });
  }

  /** Copies {@code value}. */
  public void set(String name, Runner.Tensor value) {
    ByteBuffer elements = value.getElements();
    Buffers.require(Buffers.tensorFault(elements, find(name).getType(), false), "the value");
    use(
        state -> {
          Native.setState(state, Utf8.encode(name, "the name"), elements.slice(), value.getShape());
          return null;
        });
  }

  private TensorInfo find(String name) {
    List<TensorInfo> tensors = getTensors();
    for (TensorInfo tensor : tensors) {
      if (tensor.getName().equals(name)) {
        return tensor;
      }
    }
    throw new IllegalArgumentException("no state is named \"" + name + "\"; there are " + tensors);
  }

  private synchronized <T> T use(LongFunction<T> work) {
    owner.acquire();
    try {
      return work.apply(address);
    } finally {
      owner.release();
    }
  }
}
