"""Drives a decoder of the zoo one step at a time, on any engine."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tools.bench.zoo import decoders
from tools.bench.zoo.tensors import Tensors

_PRESENT, _PAST = "present.", "past_key_values."
STATE = {f"{_PRESENT}*": f"{_PAST}*"}
_HEAD_SIZE = 64  # Of both models. One form leaves it open.
_STORY = (
    "The path left the road behind the last farm, and climbed beside a stream through bracken "
    "that was already turning brown. After an hour the valley narrowed, and the walkers had to "
    "cross the water twice on slippery stones. "
)
# Whisper's tokens for "start", "English", "transcribe" and "no timestamps".
_WHISPER_PROMPT = (50258, 50259, 50359, 50363)

Engine = Callable[[Tensors], Tensors]


def engine_of(session: Any) -> Engine:
    """An ONNX Runtime session, called as Tarn's is."""
    names = [y.name for y in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))


def prompt_for(name: str, length: int) -> list[int]:
    import tokenizers

    is_speech = name == "whisper_decoder"
    tokenizer = tokenizers.Tokenizer.from_pretrained(
        decoders.WHISPER if is_speech else decoders.SMOLLM2
    )
    words = tokenizer.encode(_STORY * (length // 32 + 1), add_special_tokens=False).ids
    return [*(_WHISPER_PROMPT if is_speech else ()), *words][:length]


def spectrogram() -> Tensors:
    """For Whisper's encoder: noise in the range of its features."""
    features = np.random.default_rng(0).uniform(-1, 1, (1, 80, 3000))
    return {"input_features": features.astype(np.float32)}


def as_past(outputs: Tensors) -> Tensors:
    return {_PAST + y.removeprefix(_PRESENT): x for y, x in outputs.items() if _PRESENT in y}


class Decoding:
    """A sequence of tokens, whose cache the caller feeds back.

    `shapes` are those of the engine's inputs, and `fixed` has what every step is given.
    """

    def __init__(self, engine: Engine, shapes: dict[str, Any], fixed: Tensors) -> None:
        self._engine, self._shapes, self._fixed = engine, shapes, fixed
        self.length = 0
        self.past: Tensors = {
            name: np.zeros((1, shape[1], 0, _HEAD_SIZE), np.float32)
            for name, shape in shapes.items()
            if name.startswith(_PAST) and name not in fixed
        }

    def step(self, tokens: Sequence[int]) -> Tensors:
        """Gives the logits."""
        end = self.length + len(tokens)
        offered = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(self.length, end, dtype=np.int64)[None],
        }
        inputs = {name: x for name, x in offered.items() if name in self._shapes}
        outputs = self._engine({**inputs, **self._fixed, **self.past})
        self.length, self.past = end, as_past(outputs)
        return {"logits": outputs["logits"]}

    def truncate(self, length: int) -> None:
        self.length = length
        self.past = {name: x[:, :, :length].copy() for name, x in self.past.items()}


class KeptDecoding(Decoding):
    """The same on a Tarn session that keeps the cache."""

    def __init__(self, session: Any, fixed: Tensors) -> None:
        super().__init__(session.run, {x.name: x.shape for x in session.inputs}, fixed)
        self._session = session

    def truncate(self, length: int) -> None:
        self.length = length
        self._session.truncate(length)
