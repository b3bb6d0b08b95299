package dev.tarn;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What native code asks of a buffer. A fault is the end of a sentence about the buffer, or null, so
 * that a good buffer costs no garbage.
 */
final class Buffers {
  private Buffers() {}

  static String fault(ByteBuffer buffer, boolean written) {
    if (buffer == null) {
      return "is null";
    }
    if (!buffer.isDirect()) {
      return "is on the Java heap; make it with Tarn.allocate or ByteBuffer.allocateDirect";
    }
    if (written && buffer.isReadOnly()) {
      return "is read-only, but Tarn must write to it";
    }
    return null;
  }

  static String tensorFault(ByteBuffer buffer, DType type, boolean written) {
    String fault = fault(buffer, written);
    if (fault == null && type.getBytes() > 1 && buffer.order() != ByteOrder.nativeOrder()) {
      return "is "
          + buffer.order()
          + "; call order(ByteOrder.nativeOrder()) before you use it, and again on a slice";
    }
    return fault;
  }

  static void require(String fault, String buffer) {
    if (fault != null) {
      throw new IllegalArgumentException(buffer + " " + fault);
    }
  }
}
