"""Threads, forks and signals. What could hang or crash runs in a process of its own."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tarn
from small_models import assert_close, dense, random, run_script


@pytest.mark.parametrize("threads", [1, 2])
def test_many_threads_share_a_session(threads):
    proto, reference = dense(96, layers=2)
    session = tarn.Session(proto, threads, max_plans=3)
    inputs = [random(1 + seed % 7 * 9, 96, seed=seed) for seed in range(200)]
    with ThreadPoolExecutor(6) as pool:
        outputs = list(pool.map(lambda x: session.run({"x": x})["y"], inputs))
    for x, y in zip(inputs, outputs, strict=True):
        assert_close(y, reference(x))


def test_runs_overlap(monkeypatch):
    """Short runs begin and end while another thread is inside the engine, on the same session."""
    session, run = tarn.Session(dense(256, layers=100)[0]), tarn._engine.run
    large, small = {"x": random(4000, 256)}, {"x": random(1, 256)}
    session.run(small)
    events, entered = [], threading.Event()

    def logged_run(*arguments):
        name = threading.current_thread().name
        entered.set()
        events.append(f"{name} in")
        run(*arguments)
        events.append(f"{name} out")

    monkeypatch.setattr(tarn._engine, "run", logged_run)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the GIL moves only when it is given up.
    try:
        thread = threading.Thread(target=session.run, args=[large], name="long")
        thread.start()
        entered.wait()
        session.run(small)
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["long in", "MainThread in", "MainThread out", "long out"]


def test_forks_while_other_threads_plan_and_run():
    run_script("""
        import gc, itertools, os, signal, threading
        import tarn
        from small_models import assert_close, dense, random

        proto, reference = dense(128, layers=4)
        session, unused = tarn.Session(proto, 2, max_plans=2), tarn.Session(proto, 2)
        cases = [(x, reference(x)) for x in (random(rows, 128) for rows in (1, 40, 64, 90))]
        unused.run({"x": cases[2][0]})
        stop = threading.Event()

        def churn():
            for x, _ in itertools.takewhile(lambda _: not stop.is_set(), itertools.cycle(cases)):
                session.run({"x": x})

        def in_child(work):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                work()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0

        def use():
            for x, y in cases:
                assert_close(session.run({"x": x})["y"], y)

        def use_and_destroy():
            global session, unused
            use()
            assert len(os.listdir("/proc/self/task")) > 1
            in_child(use)
            del session, unused
            gc.collect()

        use()
        threads = [threading.Thread(target=churn, daemon=True) for _ in range(2)]
        for thread in threads:
            thread.start()
        for _ in range(10):
            in_child(use_and_destroy)
        stop.set()
        for thread in threads:
            thread.join()
        use()
    """)


def test_ctrl_c_stops_a_long_run():
    run_script("""
        import os, signal, threading
        import pytest, tarn
        from small_models import dense, random

        signal.signal(signal.SIGINT, signal.default_int_handler)
        session, run = tarn.Session(dense(512, layers=500)[0]), tarn._engine.run
        outcomes, ended = [], threading.Event()

        def interrupted_run(*arguments):
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                run(*arguments)
            except tarn.Error as error:
                outcomes.append(str(error))
            ended.set()

        tarn._engine.run = interrupted_run
        with pytest.raises(KeyboardInterrupt):
            session.run({"x": random(8000, 512)})
        ended.wait()
        assert outcomes == ["the run was cancelled"]
        tarn._engine.run = run
        assert session.run({"x": random(1, 512)})["y"].shape == (1, 512)
    """)


def test_exits_while_a_daemon_thread_runs():
    run_script("""
        import threading
        import tarn
        from small_models import dense, random

        session, x, started = tarn.Session(dense(64)[0], 2), random(64, 64), threading.Event()

        def churn():
            while True:
                session.run({"x": x})
                started.set()

        threading.Thread(target=churn, daemon=True).start()
        started.wait()
    """)


def test_out_of_memory_is_a_memory_error():
    run_script("""
        import resource
        import pytest, tarn
        from small_models import model

        session = tarn.Session(model(
            "(float[1] x, int64[1] n) => (float[1] y)"
            "{ a = Expand(x, n) b = Softmax(a) y = ReduceMax(b) }"
        ))
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
        with pytest.raises(MemoryError, match="out of memory"):
            session.run({"x": [1.0], "n": [1 << 30]})
        assert session.run({"x": [1.0], "n": [4]})["y"] == [0.25]
    """)
