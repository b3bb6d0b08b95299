package dev.tarn;

import java.nio.ByteBuffer;

/** What a session runs on, and in. Each setter returns this object. */
public final class SessionOptions {
  int threads = 1;
  ThreadPool pool;
  ByteBuffer arena;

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
}
