"""Speaks a sentence in a Piper voice, into a WAV file."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

_VOICES = "rhasspy/piper-voices"
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def phonemes_of(text: str, language: str) -> str:
    """eSpeak drops the punctuation, which tells the voice where to pause."""
    clauses = []
    for words, mark in re.findall(r"(.+?)([,.;:!?](?=\s|$)|$)", " ".join(text.split())):
        command = ["espeak-ng", "-q", "--ipa", "-v", language, "--stdin"]
        clauses.append(subprocess.check_output(command, input=words, text=True).strip() + mark)
    return " ".join(clauses)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text")
    parser.add_argument("output", type=Path, metavar="OUT.wav")
    args = parser.parse_args()

    model = hf_hub_download(_VOICES, _VOICE)
    voice = json.loads(Path(hf_hub_download(_VOICES, f"{_VOICE}.json")).read_bytes())
    # "^" starts, "$" ends, and "_" goes between.
    symbols = voice["phoneme_id_map"]
    known = [p for p in phonemes_of(args.text, voice["espeak"]["voice"]) if p in symbols]
    ids = [number for symbol in "_".join(["^", *known, "$"]) for number in symbols[symbol]]
    scales = [voice["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]

    with tempfile.TemporaryDirectory() as scratch:
        inputs = f"{scratch}/inputs.npz"
        np.savez(inputs, input=[ids], input_lengths=[len(ids)], scales=np.array(scales, np.float32))
        rate = str(voice["audio"]["sample_rate"])
        command = ["tarn", "run", model, "-i", inputs, "-o", args.output, "--sample-rate", rate]
        return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
