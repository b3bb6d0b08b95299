package dev.tarn;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * What closes a model's open dimensions. It copies what it is given, and each setter returns this
 * object.
 *
 * <p>An input that has a default (in ONNX, an initializer) is not among a model's inputs, but may
 * be named here. A value alone takes the default's place in the plan. A shape makes it an input of
 * the plan, after the model's own.
 */
public final class Bindings {
  private interface Binding {
    void addTo(long bindings);
  }

  private final List<Binding> all = new ArrayList<>();

  public Bindings() {}

  /** By a dimension's name, or as "INPUT:AXIS" if it has none. */
  public Bindings dim(String name, long size) {
    byte[] key = Utf8.encode(name, "the dimension's name");
    all.add(bindings -> Native.bindDim(bindings, key, size));
    return this;
  }

  /**
   * Leaves a size open, up to a bound. An input's dimension goes by its name, or else as
   * "INPUT:AXIS". {@link Session#getExceededBound} names any other.
   */
  public Bindings maxDim(String name, long bound) {
    byte[] key = Utf8.encode(name, "the size's name");
    all.add(bindings -> Native.bindMaxDim(bindings, key, bound));
    return this;
  }

  /** By an input's whole shape. */
  public Bindings shape(String input, long... shape) {
    byte[] key = Utf8.encode(input, "the input's name");
    long[] sizes = shape.clone();
    all.add(bindings -> Native.bindShape(bindings, key, sizes));
    return this;
  }

  /**
   * By the input itself, where its value decides a shape, as a Reshape's target does. Runs of the
   * plan then accept no other value.
   */
  public Bindings value(String input, DType type, ByteBuffer elements, long... shape) {
    byte[] key = Utf8.encode(input, "the input's name");
    Buffers.require(Buffers.tensorFault(elements, type, false), "the value");
    byte[] bytes = new byte[elements.remaining()];
    elements.duplicate().get(bytes);
    long[] sizes = shape.clone();
    all.add(bindings -> Native.bindValue(bindings, key, type.ordinal(), sizes, bytes));
    return this;
  }

  /**
   * Makes an output the next run's input; see {@link State}. Neither is then among the plan's own.
   * A "*" in both names stands for the same text.
   */
  public Bindings state(String output, String input) {
    byte[] from = Utf8.encode(output, "the output's name");
    byte[] to = Utf8.encode(input, "the input's name");
    all.add(bindings -> Native.bindState(bindings, from, to));
    return this;
  }

  /** The default is {@link Precision#F32}. {@link Plan#getPrecision} tells what a plan got. */
  public Bindings precision(Precision precision) {
    int number = precision.ordinal();
    all.add(bindings -> Native.bindPrecision(bindings, number));
    return this;
  }

  /** Gives what {@code make} makes of a tarn_bindings. */
  long with(LongUnaryOperator make) {
    long bindings = Native.createBindings();
    try {
      for (Binding binding : all) {
        binding.addTo(bindings);
      }
      return make.applyAsLong(bindings);
    } finally {
      Native.destroyBindings(bindings);
    }
  }
}
