package dev.tarn.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.tarn.Bindings;
import dev.tarn.Model;
import dev.tarn.Plan;
import dev.tarn.Tarn;
import dev.tarn.TarnException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.function.Executable;

/** What the tests share. */
final class Checks {
  /** The digits model, with labels, preprocessing and a property; see BUILD.bazel. */
  static final String DIGITS = "tests/api/java/digits.tarn";

  private Checks() {}

  static <T extends Throwable> T assertFails(Class<T> type, String part, Executable action) {
    T thrown = assertThrows(type, action);
    assertTrue(thrown.getMessage().contains(part), thrown.getMessage());
    return thrown;
  }

  static void assertRefused(TarnException.Code code, String part, Executable action) {
    assertEquals(code, assertFails(TarnException.class, part, action).getCode());
  }

  static Plan plan(byte[] file, Bindings bindings) {
    try (Model model = Model.load(Onnx.direct(file))) {
      return model.plan(bindings);
    }
  }

  static ByteBuffer[] buffers(ByteBuffer... buffers) {
    return buffers;
  }

  static ByteBuffer floats(float... values) {
    ByteBuffer buffer = Tarn.allocate(4L * values.length);
    buffer.asFloatBuffer().put(values);
    return buffer;
  }

  static float[] valuesOf(ByteBuffer buffer) {
    float[] values = new float[buffer.remaining() / 4];
    buffer.asFloatBuffer().get(values);
    return values;
  }
}
