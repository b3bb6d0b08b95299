package dev.tarn.test;

import static dev.tarn.TarnException.Code.INVALID;
import static dev.tarn.test.Checks.assertFails;
import static dev.tarn.test.Checks.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.tarn.Bindings;
import dev.tarn.Frame;
import dev.tarn.Frame.Format;
import dev.tarn.Model;
import dev.tarn.Plan;
import dev.tarn.Preprocessing;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

final class FrameTest {
  private static final float[] ZEROS = {0, 0, 0};
  private static final Preprocessing SAMPLES =
      new Preprocessing(ZEROS, new float[] {1 / 255f, 1 / 255f, 1 / 255f}, 1);

  @Test
  void ordersChannels() {
    ByteBuffer pixel = bytes(10, 20, 30, 40);
    assertPixel(new Frame(Format.RGBA, pixel, 1, 1), 10, 20, 30);
    assertPixel(new Frame(Format.BGRA, pixel, 1, 1), 30, 20, 10);
    assertPixel(new Frame(Format.GREY, pixel, 1, 1), 10, 10, 10);
    pixel.position(1);
    assertPixel(new Frame(Format.RGB, pixel, 1, 1), 20, 30, 40);
  }

  @Test
  void quantizesOnlyAStatedNormalization() {
    Frame black = new Frame(Format.GREY, bytes(0), 1, 1);
    ByteBuffer tensor = ByteBuffer.allocateDirect(8 * 8 * 3);
    try (Model model = Model.load("tests/tflite/colours.tflite");
        Plan plan = model.plan()) {
      black.toTensor(plan, 0, Preprocessing.NONE, tensor);
      assertEquals(-128, tensor.get(0));
      black.toTensor(plan, 0, new Preprocessing(ZEROS, new float[] {1, 1, 1}, 1), tensor);
      assertEquals(plan.getInputs().get(0).getZeroPoint(), tensor.get(0));
    }
  }

  @Test
  void readsChromaWithinOrApart() {
    // Y = 100, V = 128 + 50 and U = 128, by JFIF's formulas.
    assertPixel(new Frame(Format.NV21, bytes(100, 100, 100, 100, 178, 128), 2, 2), 170, 64, 100);
    Frame apart = new Frame(Format.NV12, bytes(100, 100, 100, 100, 100, 100, 100, 100), 2, 4);
    assertPixel(apart.chroma(bytes(128, 178, 0, 0, 128, 178), 4), 170, 64, 100);
  }

  @Test
  void skipsPaddingAndRotates() {
    Frame frame = new Frame(Format.GREY, bytes(1, 2, 3, 99, 4, 5, 6), 3, 2).rowStride(4);
    assertArrayEquals(
        new float[] {4, 1, 5, 2, 6, 3}, tensor(frame.rotation(90), SAMPLES, 1, 1, 3, 2), 1e-4f);
  }

  @Test
  void normalizesEachChannel() {
    Preprocessing custom = new Preprocessing(new float[] {1, 2, 3}, new float[] {2, 4, 8}, 1);
    Frame frame = new Frame(Format.RGB, bytes(0, 255, 0), 1, 1);
    assertArrayEquals(
        new float[] {-0.5f, -0.25f, -0.375f}, tensor(frame, custom, 1, 3, 1, 1), 1e-6f);
  }

  @Test
  void letterboxesInBgrAndMapsBack() {
    Preprocessing boxed =
        Preprocessing.NONE.withFit(Preprocessing.Fit.LETTERBOX).withBgr(true).withWhite(255);
    Frame frame = new Frame(Format.RGB, bytes(10, 20, 30), 1, 1);
    assertArrayEquals(
        new float[] {114, 30, 114, 114, 20, 114, 114, 10, 114},
        tensor(frame, boxed, 1, 3, 1, 3),
        1e-3f);
    try (Plan plan = Checks.plan(Onnx.identity(1, 3, 2, 6), new Bindings())) {
      Frame.Mapping mapping = frame.getMapping(plan, 0, boxed);
      assertArrayEquals(
          new double[] {0, 1, 0.5},
          new double[] {mapping.toFrameX(2), mapping.toFrameX(4), mapping.toFrameY(1)});
    }
  }

  @Test
  void refusesWhatMakesNoSense() {
    Frame frame = new Frame(Format.RGBA, bytes(1, 2, 3, 4), 1, 1);
    Frame cut = new Frame(Format.RGBA, bytes(1, 2, 3, 4), 2, 2);
    assertRefused(INVALID, "bytes", () -> tensor(cut, SAMPLES, 1, 3, 1, 1));
    assertRefused(INVALID, "45", () -> tensor(frame.rotation(45), SAMPLES, 1, 3, 1, 1));
    assertFails(IllegalArgumentException.class, "-4", () -> frame.rowStride(-4));
    assertFails(IllegalArgumentException.class, "be 0", () -> new Preprocessing(ZEROS, ZEROS, 1));
    assertFails(
        IllegalArgumentException.class,
        "heap",
        () -> new Frame(Format.RGBA, ByteBuffer.allocate(4), 1, 1));
  }

  private static void assertPixel(Frame frame, float... rgb) {
    assertArrayEquals(rgb, tensor(frame, SAMPLES, 1, 3, 1, 1), 1e-3f);
  }

  private static float[] tensor(Frame frame, Preprocessing preprocessing, Object... shape) {
    try (Plan plan = Checks.plan(Onnx.identity(shape), new Bindings())) {
      ByteBuffer tensor = plan.getInputs().get(0).allocate();
      frame.toTensor(plan, 0, preprocessing, tensor);
      return Checks.valuesOf(tensor);
    }
  }

  private static ByteBuffer bytes(int... values) {
    ByteBuffer buffer = ByteBuffer.allocateDirect(values.length);
    for (int i = 0; i < values.length; i++) {
      buffer.put(i, (byte) values[i]);
    }
    return buffer;
  }
}
