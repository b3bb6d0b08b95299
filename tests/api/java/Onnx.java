package dev.tarn.test;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tarn.Tarn;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Small ONNX files, written field by field. */
final class Onnx {
  private static final int FLOAT = 1;
  private static final int INT64 = 7;

  private final Message graph = new Message();

  /** The difference of two f32[batch,3]. */
  static byte[] subtraction(String a, String b, String batch) {
    return new Onnx()
        .input(a, FLOAT, batch, 3)
        .input(b, FLOAT, batch, 3)
        .node("Sub", "difference", a, b)
        .node("Relu", "positive", "difference")
        .output("difference")
        .output("positive")
        .bytes();
  }

  static byte[] subtraction() {
    return subtraction("a", "b", "batch");
  }

  /** Reshapes x, an f32[6], to `target`, an i64[2]. */
  static byte[] reshape() {
    Onnx onnx = new Onnx().input("x", FLOAT, 6).input("target", INT64, 2);
    return onnx.node("Reshape", "y", "x", "target").output("y").bytes();
  }

  /** Gives back an f32 input of this shape. */
  static byte[] identity(Object... shape) {
    return new Onnx().input("x", FLOAT, shape).node("Identity", "y", "x").output("y").bytes();
  }

  /** Takes many seconds, in short steps. */
  static byte[] slow() {
    Onnx onnx = new Onnx().input("x0", FLOAT, 1024, 1024);
    for (int i = 0; i < 1000; i++) {
      onnx.node("MatMul", "x" + (i + 1), "x" + i, "x0");
    }
    return onnx.output("x1000").bytes();
  }

  static ByteBuffer direct(byte[] bytes) {
    ByteBuffer buffer = Tarn.allocate(bytes.length);
    buffer.duplicate().put(bytes);
    return buffer;
  }

  private Onnx input(String name, int type, Object... dims) {
    Message shape = new Message();
    for (Object dim : dims) {
      Message size = new Message();
      shape.add(1, dim instanceof String ? size.add(2, (String) dim) : size.add(1, (int) dim));
    }
    Message tensor = new Message().add(1, type).add(2, shape);
    graph.add(11, new Message().add(1, name).add(2, new Message().add(1, tensor)));
    return this;
  }

  private Onnx node(String operator, String output, String... inputs) {
    Message node = new Message().add(2, output).add(4, operator);
    for (String input : inputs) {
      node.add(1, input);
    }
    graph.add(1, node);
    return this;
  }

  private Onnx output(String name) {
    graph.add(12, new Message().add(1, name));
    return this;
  }

  private byte[] bytes() {
    return new Message().add(1, 8).add(7, graph).add(8, new Message().add(2, 17)).toByteArray();
  }

  /** Protocol Buffers' wire format. */
  private static final class Message extends ByteArrayOutputStream {
    Message add(int field, int value) {
      return varint(field << 3).varint(value);
    }

    Message add(int field, String text) {
      return add(field, text.getBytes(UTF_8));
    }

    Message add(int field, Message message) {
      return add(field, message.toByteArray());
    }

    private Message add(int field, byte[] bytes) {
      varint(field << 3 | 2).varint(bytes.length).write(bytes, 0, bytes.length);
      return this;
    }

    private Message varint(int value) {
      for (; value > 127; value >>= 7) {
        write(value & 127 | 128);
      }
      write(value);
      return this;
    }
  }
}
