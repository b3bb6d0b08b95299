package dev.tarn;

import java.nio.ByteBuffer;
import java.util.function.LongUnaryOperator;

/** What a session runs on, and in. Each setter returns this object. */
public final class SessionOptions {
  int threads = 1;
  ThreadPool pool;
  ByteBuffer arena;
  boolean asksForShapes;
  long seed;

  public SessionOptions() {}

  /** Counts the thread that calls {@link Session#run}. The default is 1, which starts none. */
  public SessionOptions threads(int threads) {
    this.threads = threads;
    return this;
  }

  /** Shared threads, in place of the session's own. */
  public SessionOptions threadPool(ThreadPool pool) {
    this.pool = pool;
    return this;
  }

  /**
   * Your memory to run in: {@link Plan#arenaBytes} of it, which the session keeps alive. It holds
   * nothing between runs, so sessions that never run at once may share it.
   */
  public SessionOptions arena(ByteBuffer arena) {
    Buffers.require(Buffers.fault(arena, true), "the arena");
    this.arena = arena.slice();
    return this;
  }

  /**
   * Says that you will ask {@link Session#getOutputs} for the shapes after each run. A plan that
   * has bounded outputs gets no session without this.
   */
  public SessionOptions asksForShapes(boolean asks) {
    asksForShapes = asks;
    return this;
  }

  /** For random operators. The default is 0. */
  public SessionOptions seed(long seed) {
    this.seed = seed;
    return this;
  }

  /** Gives what {@code make} makes of the address of the pool, which is 0 if there is none. */
  long withPool(LongUnaryOperator make) {
    ThreadPool shared = pool;
    if (shared == null) {
      return make.applyAsLong(0);
    }
    long address = shared.handle.acquire();
    try {
      return make.applyAsLong(address);
    } finally {
      shared.handle.release();
    }
  }
}
