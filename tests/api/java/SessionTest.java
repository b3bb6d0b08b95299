package dev.tarn.test;

import static dev.tarn.TarnException.Code.INVALID;
import static dev.tarn.TarnException.Code.PAST_BOUND;
import static dev.tarn.test.Checks.assertFails;
import static dev.tarn.test.Checks.assertRefused;
import static dev.tarn.test.Checks.buffers;
import static dev.tarn.test.Checks.floats;
import static dev.tarn.test.Checks.valuesOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.tarn.Bindings;
import dev.tarn.Model;
import dev.tarn.Plan;
import dev.tarn.Precision;
import dev.tarn.Runner;
import dev.tarn.Session;
import dev.tarn.SessionOptions;
import dev.tarn.State;
import dev.tarn.Tarn;
import dev.tarn.ThreadPool;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class SessionTest {
  private final Plan plan = Checks.plan(Onnx.subtraction(), new Bindings().dim("batch", 1));
  private final Session session = plan.newSession();
  private final ByteBuffer a = floats(5, 1, 9);
  private final ByteBuffer b = floats(2, 4, 8);
  private final ByteBuffer difference = floats(0, 0, 0);
  private final ByteBuffer positive = floats(0, 0, 0);

  @AfterEach
  void close() {
    session.close();
    plan.close();
  }

  @Test
  void runs() {
    session.run(buffers(a.asReadOnlyBuffer().order(a.order()), b), buffers(difference, positive));
    assertArrayEquals(new float[] {3, -3, 1}, valuesOf(difference));
    assertArrayEquals(new float[] {3, 0, 1}, valuesOf(positive));
    assertEquals("[difference: f32[1,3], positive: f32[1,3]]", session.getOutputs().toString());
  }

  @Test
  void runsOnTheFastCoresWithHalfPrecisionAllowed() {
    assertEquals(Precision.F32, plan.getPrecision());
    Bindings bindings = new Bindings().dim("batch", 1).precision(Precision.HALF);
    try (Plan half = Checks.plan(Onnx.subtraction(), bindings);
        Session fast = half.newSession(new SessionOptions().threads(Tarn.fastCoreCount()))) {
      assertTrue(
          half.getPrecision() == Precision.F32 || Tarn.instructionSet().matches("neon|avx512"));
      fast.run(buffers(a, b), buffers(difference, positive));
      assertArrayEquals(new float[] {3, -3, 1}, valuesOf(difference));
    }
    assertTrue(Tarn.fastCoreCount() >= 1);
  }

  @Test
  void keepsState() {
    Bindings bindings = new Bindings().dim("batch", 1).state("positive", "b");
    try (Plan kept = Checks.plan(Onnx.subtraction(), bindings);
        Session stream = kept.newSession()) {
      State state = stream.getState();
      stream.run(buffers(a), buffers(difference));
      assertArrayEquals(new float[] {5, 1, 9}, valuesOf(state.get("b").getElements()));
      stream.run(buffers(b), buffers(difference));
      assertArrayEquals(new float[] {-3, 3, -1}, valuesOf(difference));
      state.set("b", new Runner.Tensor(floats(1, 1, 1), 1, 3));
      stream.run(buffers(a), buffers(difference));
      assertArrayEquals(new float[] {4, 0, 8}, valuesOf(difference));
      state.reset();
      stream.run(buffers(a), buffers(difference));
      assertArrayEquals(new float[] {5, 1, 9}, valuesOf(difference));
      assertEquals("[b: f32[1,3]]", state.getTensors().toString());
      assertEquals(0, state.getLength());
      assertRefused(INVALID, "no state grows", () -> state.truncate(1));
      assertFails(IllegalArgumentException.class, "\"c\"", () -> state.get("c"));
    }
  }

  @Test
  void keepsToPositionAndLimit() {
    ByteBuffer in = floats(7, 5, 1, 9, 7);
    ByteBuffer out = floats(7, 7, 7, 7, 7, 7);
    in.position(4).limit(16);
    out.position(8);
    session.run(buffers(in, b), buffers(out, positive));
    assertEquals(4, in.position());
    assertEquals(8, out.position());
    out.clear();
    assertArrayEquals(new float[] {7, 7, 3, -3, 1, 7}, valuesOf(out));
    out.limit(8);
    assertRefused(INVALID, "has 8", () -> session.run(buffers(a, b), buffers(out, positive)));
  }

  @Test
  void namesTheFaultOfABuffer() {
    assertOutputFault("is null", null);
    assertOutputFault("is on the Java heap", ByteBuffer.allocate(12).order(a.order()));
    assertOutputFault("is read-only", positive.asReadOnlyBuffer().order(a.order()));
    assertOutputFault("is BIG_ENDIAN", ByteBuffer.allocateDirect(12).order(ByteOrder.BIG_ENDIAN));
    assertFails(IllegalArgumentException.class, "buffers is 1", () -> session.run(a, difference));

    ByteBuffer[] outputs = buffers(difference, positive);
    assertRefused(INVALID, "takes 12 bytes", () -> session.run(buffers(a, floats(1)), outputs));
    ByteBuffer odd = Tarn.allocate(13);
    odd.position(1);
    assertRefused(INVALID, "align", () -> session.run(buffers(a, odd), outputs));
    assertRefused(INVALID, "overlap", () -> session.run(buffers(a, positive), outputs));
    runs();
  }

  @Test
  void runsOnAnEmptyBatch() {
    try (Plan empty = Checks.plan(Onnx.subtraction(), new Bindings().dim("batch", 0));
        Session nothing = empty.newSession()) {
      ByteBuffer none = empty.getInputs().get(0).allocate();
      nothing.run(buffers(none, floats()), buffers(floats(), floats()));
      assertArrayEquals(new long[] {0, 3}, nothing.getOutputs().get(0).getShape());
    }
  }

  @Test
  void runsAnySizeUpToABound() {
    try (Plan bounded = Checks.plan(Onnx.identity("n"), new Bindings().maxDim("n", 3));
        Session any = bounded.newSession(new SessionOptions().asksForShapes(true))) {
      assertRefused(INVALID, "you will ask", bounded::newSession);
      assertArrayEquals(new long[] {3}, bounded.getOutputs().get(0).getMaxShape());
      any.setInputShape(0, 2);
      any.run(floats(4, 5), positive);
      assertArrayEquals(new long[] {2}, any.getOutputs().get(0).getShape());
      assertArrayEquals(new float[] {4, 5, 0}, valuesOf(positive));

      any.setInputShape(0, 4);
      assertRefused(PAST_BOUND, "needs 4", () -> any.run(floats(1, 2, 3, 4), positive));
      assertEquals("n=4", any.getExceededBound().toString());
    }
  }

  @Test
  void aRunnerTakesAnyShape() {
    try (Model model = Model.load(Onnx.direct(Onnx.identity("n")));
        Runner runner = model.newRunner(new Bindings(), new SessionOptions())) {
      for (int length = 0; length < 40; length += 3) {
        float[] x = new float[length];
        Arrays.fill(x, length);
        Runner.Tensor y = runner.run(new Runner.Tensor(floats(x), length)).get(0);
        assertArrayEquals(new long[] {length}, y.getShape());
        assertArrayEquals(x, valuesOf(y.getElements()));
      }
    }
  }

  @Test
  void runsOnSharedThreadsInALentArena() {
    try (Model model = Model.load(Checks.DIGITS);
        Plan digits = model.plan();
        ThreadPool pool = new ThreadPool(2);
        Session usual = digits.newSession(new SessionOptions().threads(3))) {
      ByteBuffer arena = Tarn.allocate(digits.arenaBytes(2));
      float[] ink = new float[256];
      Arrays.fill(ink, 100, 150, 1);
      ByteBuffer expected = Tarn.allocate(40);
      ByteBuffer actual = Tarn.allocate(40);
      usual.run(floats(ink), expected);
      try (Session lent = digits.newSession(new SessionOptions().threadPool(pool).arena(arena))) {
        lent.run(floats(ink), actual);
      }
      assertEquals(expected, actual);
      assertFalse(arena.equals(Tarn.allocate(arena.capacity())), "the arena was not used");
      assertTrue(digits.getWeightBytes() > 0);

      arena.limit(64);
      assertRefused(INVALID, "arena", () -> digits.newSession(new SessionOptions().arena(arena)));
    }
    assertRefused(INVALID, "257", () -> new ThreadPool(257));
    assertFails(IllegalArgumentException.class, "2147483648", () -> Tarn.allocate(1L << 31));
  }

  private void assertOutputFault(String fault, ByteBuffer output) {
    assertFails(
        IllegalArgumentException.class,
        "the buffer of output \"positive\" " + fault,
        () -> session.run(buffers(a, b), buffers(difference, output)));
  }
}
