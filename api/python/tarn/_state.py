"""What a session keeps between runs."""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from tarn import _engine
from tarn._arrays import STORAGE, Array, to_engine, widen_bfloat16
from tarn._errors import Error, quote, within


class State:
    def __init__(self, plans: "_engine.PlanCache") -> None:
        self.handle, specs = _engine.new_state(plans)
        self.inputs = [name for name, _, _ in specs]
        self.outputs = [name for _, name, _ in specs]
        self._elements = {name: element for *names, element in specs for name in names}
        self._locks: dict[int, threading.Lock] = {}

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Threads take turns. An exception undoes any calls of `set`, and one run."""
        # One for each process, since a fork may catch another thread's turn.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            _engine.save_state(self.handle)
            try:
                yield
            except BaseException:
                _engine.restore_state(self.handle)
                raise

    def get(self, name: str) -> Array:
        shape, elements = _engine.get_state(self.handle, name)
        element = self._elements[name]
        array: Array = np.frombuffer(elements, STORAGE[element]).reshape(shape)
        return widen_bfloat16(array) if element == "bf16" else array

    def changed(self) -> dict[str, Array]:
        """The tensors that a run or `set` has given. The others take their sizes from a run."""
        with self.turn():
            return {name: self.get(name) for name in _engine.changed_state(self.handle)}

    def set(self, values: Mapping[str, ArrayLike]) -> None:
        for name, value in values.items():
            if name not in self._elements:
                known = ", ".join(map(quote, self.inputs[:3])) or "none"
                more = " and more" if len(self.inputs) > 3 else ""
                raise Error(f"no state is named {quote(name)}; there is {known}{more}")
            element = self._elements[name]
            try:
                array = to_engine(value, element)
            except Error as error:
                raise within(f"state {quote(name)}", error) from None
            _engine.set_state(self.handle, name, (element, array.shape, array.tobytes()))
