package dev.tarn.test;

import static dev.tarn.TarnException.Code.EXHAUSTED;
import static dev.tarn.TarnException.Code.INVALID;
import static dev.tarn.TarnException.Code.NOT_FOUND;
import static dev.tarn.test.Checks.DIGITS;
import static dev.tarn.test.Checks.assertFails;
import static dev.tarn.test.Checks.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.tarn.Bindings;
import dev.tarn.DType;
import dev.tarn.LoadOptions;
import dev.tarn.LoadOptions.Limit;
import dev.tarn.Model;
import dev.tarn.Plan;
import dev.tarn.Preprocessing;
import dev.tarn.Tarn;
import dev.tarn.TensorInfo;
import java.io.FileDescriptor;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class ModelTest {
  // Modified UTF-8 spells the last one differently.
  private static final String WORD = "é七😀";

  @Test
  void describesTheLibrary() {
    assertTrue(Tarn.version().matches("\\d+\\.\\d+\\.\\d+"));
    assertTrue(Tarn.instructionSet().matches("avx512|avx2|sse4|neon"));
  }

  @Test
  void describesQuantizedTensors() {
    LoadOptions options = new LoadOptions().signature("serving_default");
    try (Model model = Model.load("tests/tflite/colours.tflite", options);
        Plan plan = model.plan()) {
      assertEquals("[picture: i8[1,8,8,3]]", plan.getInputs().toString());
      assertEquals(1f / 127, plan.getInputs().get(0).getScale());
      assertEquals(-128, model.getOutputs().get(0).getZeroPoint());
    }
  }

  @Test
  void describesOpenAndPlannedTensors() {
    try (Model model = Model.load(Onnx.direct(Onnx.subtraction()));
        Plan byName = model.plan(new Bindings().dim("batch", 2));
        Plan byShape = model.plan(new Bindings().shape("a", 5, 3))) {
      TensorInfo open = model.getInputs().get(1);
      assertEquals("b", open.getName());
      assertEquals(DType.F32, open.getType());
      assertArrayEquals(new long[] {-1, 3}, open.getShape());
      assertEquals("batch", open.dimName(0));
      assertNull(open.dimName(1));
      assertFails(IllegalStateException.class, "b: f32[batch,3] has no size", open::allocate);
      assertEquals("[a: f32[2,3], b: f32[2,3]]", byName.getInputs().toString());
      assertEquals(60, byShape.getOutputs().get(1).allocate().capacity());
      assertRefused(INVALID, "batch", model::plan);
      assertSame(Preprocessing.NONE, model.getPreprocessing());
      assertTrue(model.getLabels().isEmpty());
    }
  }

  @Test
  void bindsAValue() {
    ByteBuffer target = Tarn.allocate(24).putLong(8, 3).putLong(16, 2);
    target.position(8);
    Bindings bindings = new Bindings().value("target", DType.I64, target, 2);
    target.putLong(8, 99); // It was copied.
    try (Plan plan = Checks.plan(Onnx.reshape(), bindings)) {
      assertEquals(DType.I64, plan.getInputs().get(1).getType());
      assertArrayEquals(new long[] {3, 2}, plan.getOutputs().get(0).getShape());
    }
  }

  @Test
  void readsMetadata() {
    try (Model model = Model.load(DIGITS, new LoadOptions().trustWeights(true))) {
      assertEquals(10, model.getLabels().size());
      assertEquals(WORD, model.getLabels().get(7));
      assertEquals(WORD, model.property("😀"));
      assertNull(model.property("other"));
      assertArrayEquals(new float[] {0.25f, 0.25f, 0.25f}, model.getPreprocessing().getMean());
      assertArrayEquals(new float[] {0.5f, 0.5f, 0.5f}, model.getPreprocessing().getDeviation());
      assertEquals(1, model.getPreprocessing().getCropFraction());
    }
  }

  @Test
  void appliesOptions() {
    ByteBuffer file = Onnx.direct(Onnx.subtraction());
    try (Model model = Model.load(file, new LoadOptions().outputs("positive"))) {
      assertEquals("[positive: f32[batch,3]]", model.getOutputs().toString());
    }
    LoadOptions oneNode = new LoadOptions().limit(Limit.MAX_NODES, 1);
    assertRefused(EXHAUSTED, "max_nodes", () -> Model.load(file, oneNode));
    try (Model small = Model.load(DIGITS, new LoadOptions().limit(Limit.MAX_PLAN_BYTES, 9));
        Model quick = Model.load(DIGITS, new LoadOptions().limit(Limit.MAX_PLAN_FLOPS, 9))) {
      assertRefused(EXHAUSTED, "max_plan_bytes", small::plan);
      assertRefused(EXHAUSTED, "max_plan_flops", quick::plan);
    }
  }

  @Test
  void loadsFromPositionToLimit() throws Exception {
    byte[] file = Files.readAllBytes(Paths.get(DIGITS));
    ByteBuffer buffer = Tarn.allocate(file.length + 10);
    buffer.position(3);
    buffer.put(file).flip().position(3);
    try (Model model = Model.load(buffer.asReadOnlyBuffer());
        Plan plan = model.plan()) {
      assertEquals("[probabilities: f32[1,10]]", plan.getOutputs().toString());
    }
    buffer.limit(file.length / 2);
    assertRefused(INVALID, "", () -> Model.load(buffer));
    assertEquals(3, buffer.position());
    assertRefused(INVALID, "empty", () -> Model.load(Tarn.allocate(0)));
    assertFails(IllegalArgumentException.class, "heap", () -> Model.load(ByteBuffer.wrap(file)));
  }

  @Test
  void loadsPartOfAnOpenFile(@TempDir Path folder) throws Exception {
    byte[] asset = Onnx.subtraction();
    Field number = FileDescriptor.class.getDeclaredField("fd");
    number.setAccessible(true);
    Model model;
    try (RandomAccessFile apk = new RandomAccessFile(folder.resolve("apk").toFile(), "rw")) {
      apk.write(new byte[5001]);
      apk.write(asset);
      apk.writeBytes("more assets");
      model = Model.load(number.getInt(apk.getFD()), 5001, asset.length);
    }
    try (Plan plan = model.plan(new Bindings().dim("batch", 1))) {
      assertEquals("[a: f32[1,3], b: f32[1,3]]", plan.getInputs().toString());
    }
    model.close();
    assertRefused(INVALID, "descriptor", () -> Model.load(-1, 0, -1));
  }

  @Test
  void keepsUnicodeInNamesPathsAndMessages(@TempDir Path folder) throws Exception {
    Path file = Files.write(folder.resolve(WORD), Onnx.subtraction(WORD, "b", "n😀"));
    try (Model model = Model.load(file.toString());
        Plan plan = model.plan(new Bindings().dim("n😀", 2).shape(WORD, 2, 3))) {
      assertEquals(WORD + ": f32[n😀,3]", model.getInputs().get(0).toString());
      assertEquals(24, plan.getInputs().get(0).getBytes());
    }
    assertRefused(NOT_FOUND, "no" + WORD, () -> Model.load("no" + WORD));
  }

  @Test
  void refusesTextThatCWouldMisread() {
    assertFails(IllegalArgumentException.class, "NUL", () -> Model.load(DIGITS + "\0.txt"));
    assertFails(IllegalArgumentException.class, "surrogate", () -> Model.load("\ud83d"));
    assertFails(IllegalArgumentException.class, "null", () -> Model.load((String) null));
  }

  @Test
  void routesTheLog() {
    List<String> log = new ArrayList<>();
    Tarn.setLogger(
        (level, message) -> {
          log.add(level + " " + message);
          throw new IllegalStateException("a faulty logger");
        });
    try (Model model = Model.load(DIGITS)) {
      model.plan().close();
      assertTrue(log.get(0).startsWith("INFO planned"), log.toString());
      log.clear();
      assertRefused(NOT_FOUND, WORD, () -> Model.load(WORD));
    } finally {
      Tarn.setLogger(null);
    }
    assertRefused(NOT_FOUND, "unheard", () -> Model.load("unheard"));
    assertEquals(1, log.size());
    assertTrue(log.get(0).startsWith("ERROR " + WORD), log.get(0));
  }
}
