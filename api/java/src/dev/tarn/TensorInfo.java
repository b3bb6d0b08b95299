package dev.tarn;

import java.nio.ByteBuffer;
import java.util.Locale;

/** An input or an output, whose elements are dense and row-major. Immutable. */
public final class TensorInfo {
  private final String name;
  private final DType type;
  private final long[] shape;
  private final long[] maxShape;
  private final String[] dimNames;
  private final long bytes;
  private final float scale;
  private final int zeroPoint;

  TensorInfo(
      String name,
      DType type,
      long[] shape,
      long[] maxShape,
      String[] dimNames,
      long bytes,
      float scale,
      int zeroPoint) {
    this.name = name;
    this.type = type;
    this.shape = shape;
    this.maxShape = maxShape;
    this.dimNames = dimNames;
    this.bytes = bytes;
    this.scale = scale;
    this.zeroPoint = zeroPoint;
  }

  public String getName() {
    return name;
  }

  public DType getType() {
    return type;
  }

  /** Has -1 for an open dimension, and is null if even the rank is open. */
  public long[] getShape() {
    return shape == null ? null : shape.clone();
  }

  /** In a plan, an open dimension has a bound: this is the largest shape. Otherwise null. */
  public long[] getMaxShape() {
    return maxShape == null ? null : maxShape.clone();
  }

  /** The name that {@link Bindings#dim} takes, or null unless the axis is open and named. */
  public String dimName(int axis) {
    return dimNames[axis];
  }

  /** The size of all the elements, or of the most; 0 while anything is open and unbounded. */
  public long getBytes() {
    return bytes;
  }

  /** A quantized tensor stands for (integer - zero point) * scale. Any other has the scale 0. */
  public float getScale() {
    return scale;
  }

  public int getZeroPoint() {
    return zeroPoint;
  }

  /** A buffer of zeros that {@link Session#run} takes for this tensor. */
  public ByteBuffer allocate() {
    if (isOpen() && maxShape == null) {
      throw new IllegalStateException(this + " has no size yet; ask a Plan, not the Model");
    }
    return Tarn.allocate(bytes);
  }

  /** As in {@code image: f32[batch,3,?,?]}. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder(name + ": " + type.name().toLowerCase(Locale.ROOT));
    if (shape == null) {
      return text.append("[...]").toString();
    }
    text.append('[');
    for (int axis = 0; axis < shape.length; axis++) {
      String open = dimNames[axis] == null ? "?" : dimNames[axis];
      if (maxShape != null) {
        open = "<=" + maxShape[axis];
      }
      text.append(axis == 0 ? "" : ",").append(shape[axis] < 0 ? open : Long.toString(shape[axis]));
    }
    return text.append(']').toString();
  }

  private boolean isOpen() {
    if (shape == null) {
      return true;
    }
    for (long size : shape) {
      if (size < 0) {
        return true;
      }
    }
    return false;
  }
}
