package dev.tarn;

import java.nio.charset.StandardCharsets;

/**
 * Text crosses JNI as bytes. JNI's own strings are in a modified UTF-8, which spells an emoji
 * differently from the C API, and on Android aborts on a name that is no UTF-8 at all.
 */
final class Utf8 {
  private Utf8() {}

  /** A C string, with its NUL. Refuses text that would arrive as some other text. */
  static byte[] encode(String text, String what) {
    if (text == null) {
      throw new IllegalArgumentException(what + " is null");
    }
    if (text.indexOf('\0') >= 0 || !StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
      throw new IllegalArgumentException(what + " holds a NUL or half of a surrogate pair");
    }
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }

  /** Null stays null, and malformed bytes become U+FFFD. */
  static String decode(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }
}
