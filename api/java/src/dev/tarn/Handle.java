package dev.tarn;

/**
 * Owns one object of the C API. Each use lies between {@link #acquire} and {@link #release}, and
 * the object is destroyed once it is closed and its last use has ended. So closing never waits, and
 * never frees memory under another thread.
 */
final class Handle {
  interface Destructor {
    void destroy(long address);
  }

  private final String kind;
  private final long address;
  private final Destructor destructor;
  private Object borrowed;
  private int uses = 1; // Being open is one.
  private boolean closed;

  /** {@code borrowed} is the Java memory that the object points into, kept alive as long. */
  Handle(String kind, long address, Destructor destructor, Object borrowed) {
    this.kind = kind;
    this.address = address;
    this.destructor = destructor;
    this.borrowed = borrowed;
  }

  synchronized Object borrowed() {
    return borrowed;
  }

  /** The object's address, or 0 if it is closed. */
  synchronized long tryAcquire() {
    if (closed) {
      return 0;
    }
    uses++;
    return address;
  }

  long acquire() {
    if (tryAcquire() == 0) {
      throw new IllegalStateException("the " + kind + " is closed");
    }
    return address;
  }

  synchronized void release() {
    if (--uses == 0) {
      destructor.destroy(address);
      borrowed = null;
    }
  }

  synchronized void close() {
    if (!closed) {
      closed = true;
      release();
    }
  }
}
