"""Writes down English speech with Whisper."""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import tarn
import tokenizers
import transformers
from numpy.typing import NDArray

from tools.bench.zoo import decoders

_RATE = 16000
_WINDOW = 30 * _RATE  # What the encoder hears at once.
_POSITIONS = 448  # The decoder has no more.
_PROMPT = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"


class Whisper:
    def __init__(self, threads: int) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_pretrained(decoders.WHISPER)
        self._spectrogram = transformers.WhisperFeatureExtractor.from_pretrained(decoders.WHISPER)
        self._encoder = tarn.Session(decoders.file_of("whisper_encoder"), threads)
        self._decoder = tarn.Session(
            decoders.file_of("whisper_decoder"), threads, state={"present.*": "past_key_values.*"}
        )

    def transcribe(self, samples: NDArray[np.float32]) -> str:
        features = self._spectrogram(samples, sampling_rate=_RATE, return_tensors="np")
        # The encoder gives the keys and values that each layer of the decoder attends to.
        encoded = self._encoder.run({"input_features": features["input_features"]})
        heard = {name.replace("present", "past_key_values"): x for name, x in encoded.items()}

        self._decoder.reset()
        unread = self._tokenizer.encode(_PROMPT, add_special_tokens=False).ids
        written = []
        while self._decoder.state_length + len(unread) <= _POSITIONS:
            logits = self._decoder.run({"input_ids": np.array([unread]), **heard})["logits"]
            unread = [int(logits[0, -1].argmax())]
            if unread[0] == self._tokenizer.token_to_id("<|endoftext|>"):
                break
            written += unread
        return str(self._tokenizer.decode(written)).strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sound", type=Path, help="a file that SoX reads, such as WAV or FLAC")
    parser.add_argument("--threads", type=int, default=1, help="default: 1")
    args = parser.parse_args()

    command = ["sox", args.sound.absolute(), "-t", "f32", "-r", str(_RATE), "-c", "1", "-"]
    sox = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if sox.returncode != 0:
        return 1
    samples = np.frombuffer(sox.stdout, np.float32)
    whisper = Whisper(args.threads)
    for start in range(0, len(samples), _WINDOW):
        print(whisper.transcribe(samples[start : start + _WINDOW]), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
