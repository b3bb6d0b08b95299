package dev.tarn;

/** The type of a tensor's elements. Later releases may add more. */
public enum DType {
  // In the order of tarn_dtype.
  F32(4),
  F64(8),
  F16(2),
  BF16(2),
  I8(1),
  I16(2),
  I32(4),
  I64(8),
  U8(1),
  U16(2),
  U32(4),
  U64(8),
  /** One byte, 0 or 1. */
  BOOL(1);

  private final int bytes;

  DType(int bytes) {
    this.bytes = bytes;
  }

  /** The size of one element. */
  public int getBytes() {
    return bytes;
  }
}
