package dev.tarn;

/** Threads for several sessions, which then take turns. */
public final class ThreadPool implements AutoCloseable {
  final Handle handle;

  /** {@code threads}, from 1 to 256, counts the one that calls {@link Session#run}. */
  public ThreadPool(int threads) {
    handle = new Handle("thread pool", Native.createPool(threads), Native::destroyPool, null);
  }

  /** The threads end once its sessions are closed too. */
  @Override
  public void close() {
    handle.close();
  }
}
