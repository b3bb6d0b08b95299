package dev.tarn;

import java.nio.ByteBuffer;

/** A view of a camera frame or a bitmap, with 8 bits a sample. Each setter returns this object. */
public final class Frame {
  /** How pixels lie in memory. */
  public enum Format {
    // In the order of tarn_pixel_format.
    /** Android's ARGB_8888. Alpha is ignored. */
    RGBA,
    BGRA,
    RGB,
    GREY,
    /** Full-range BT.601: a plane of Y, and one of V,U pairs at half the size. */
    NV21,
    /** The same with U,V pairs. */
    NV12
  }

  private final Format format;
  private final ByteBuffer pixels;
  private final int width;
  private final int height;
  private int rowStride;
  private int rotation;
  private ByteBuffer chroma;
  private int chromaRowStride;

  /** The size is that in memory, before any rotation. */
  public Frame(Format format, ByteBuffer pixels, int width, int height) {
    Buffers.require(Buffers.fault(pixels, false), "the buffer of pixels");
    this.format = format;
    this.pixels = pixels.slice();
    this.width = width;
    this.height = height;
  }

  /** In bytes. By default, rows have no padding. */
  public Frame rowStride(int bytes) {
    rowStride = checkStride(bytes);
    return this;
  }

  /** The degrees clockwise that make it upright: 0, 90, 180 or 270. */
  public Frame rotation(int degrees) {
    rotation = degrees;
    return this;
  }

  /** The second plane of NV21 and NV12. By default it follows the first, with the same stride. */
  public Frame chroma(ByteBuffer pairs, int rowStride) {
    Buffers.require(Buffers.fault(pairs, false), "the chroma buffer");
    chromaRowStride = checkStride(rowStride);
    chroma = pairs.slice();
    return this;
  }

  /**
   * Turns the frame upright, fits it to the plan's input number {@code input},
   * normalizes, and writes the result to {@code tensor}: the very values that
   * {@code tarn run} makes of that picture. The input is [1,C,H,W] or [1,H,W,C] with 1 or 3
   * channels; the batch axis is optional.
   */
  public void toTensor(Plan plan, int input, Preprocessing preprocessing, ByteBuffer tensor) {
    DType type = plan.getInputs().get(input).getType();
    Buffers.require(Buffers.tensorFault(tensor, type, true), "the tensor's buffer");
    fit(plan, input, preprocessing, tensor.slice());
  }

  /** Where {@link #toTensor} puts the frame, to take a model's boxes and points back to it. */
  public Mapping getMapping(Plan plan, int input, Preprocessing preprocessing) {
    return new Mapping(fit(plan, input, preprocessing, null));
  }

  /** From an input to the upright frame. Both count pixels from the top left corner. */
  public static final class Mapping {
    private final double[] scalesAndOffsets;

    private Mapping(double[] scalesAndOffsets) {
      this.scalesAndOffsets = scalesAndOffsets;
    }

    public double toFrameX(double x) {
      return x * scalesAndOffsets[0] + scalesAndOffsets[2];
    }

    public double toFrameY(double y) {
      return y * scalesAndOffsets[1] + scalesAndOffsets[3];
    }
  }

  private double[] fit(Plan plan, int input, Preprocessing preprocessing, ByteBuffer tensor) {
    int[] geometry = {format.ordinal(), width, height, rotation, rowStride, chromaRowStride};
    long address = plan.handle.acquire();
    try {
      return Native.frameToTensor(
          geometry, pixels, chroma, preprocessing.pack(), address, input, tensor);
    } finally {
      plan.handle.release();
    }
  }

  private static int checkStride(int bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("a row stride cannot be " + bytes);
    }
    return bytes;
  }
}
