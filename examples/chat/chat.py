"""Chats with SmolLM2. Each line that you type is a turn, and the cache remembers the others."""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import tarn
import tokenizers
from tokenizers.decoders import DecodeStream

from tools.bench.zoo import decoders

_LONGEST_ANSWER = 256
_END = "<|im_end|>"


class Chat:
    def __init__(self, form: str, threads: int) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_pretrained(decoders.SMOLLM2)
        self._session = tarn.Session(
            decoders.file_of(form), threads, state={"present.*": "past_key_values.*"}
        )
        self._unread = self._tokens(f"<|im_start|>system\nYou are a helpful assistant.{_END}\n")

    def answer(self, question: str) -> Iterator[str]:
        """Gives the text piece by piece."""
        self._unread += self._tokens(f"<|im_start|>user\n{question}{_END}\n<|im_start|>assistant\n")
        text = DecodeStream()
        for _ in range(_LONGEST_ANSWER):
            token = self._likeliest_after(self._unread)
            if token == self._tokenizer.token_to_id(_END):
                self._unread = []
                break
            self._unread = [token]
            yield text.step(self._tokenizer, token) or ""
        self._unread += self._tokens(f"{_END}\n")

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def _likeliest_after(self, tokens: list[int]) -> int:
        start = self._session.state_length
        end = start + len(tokens)
        offered = {
            "input_ids": np.array([tokens]),
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(start, end)[None],
        }
        outputs = self._session.run({x.name: offered[x.name] for x in self._session.inputs})
        return int(outputs["logits"][0, -1].argmax())


def main() -> None:
    forms = [name for name in decoders.NAMES if name.startswith("smollm2")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--form", choices=forms, default="smollm2", help="default: smollm2, in f32")
    parser.add_argument("--threads", type=int, default=1, help="default: 1")
    args = parser.parse_args()

    chat = Chat(args.form, args.threads)
    print("Ask away. Ctrl-D ends the chat.", file=sys.stderr)
    for line in sys.stdin:
        for piece in chat.answer(line.strip()):
            print(piece, end="", flush=True)
        print("\n")


if __name__ == "__main__":
    main()
