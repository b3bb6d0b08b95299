"""The zoo's decoders, which run one step at a time on a key-value cache."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from tools.bench.zoo import catalog, cli, environments
from tools.bench.zoo.tensors import Tensors

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"
_GENAI = "onnxruntime-genai==0.18.0"
_EXPORT_SECONDS = 1800


def _smollm2(path: Path) -> None:
    # These imports take seconds, which a full cache should not cost.
    import transformers

    from tools.bench.zoo import decoder_export

    network = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    decoder_export.text_step(network, path)


def smollm2_weights() -> Tensors:
    """With the numbers of its configuration, for engines that read no ONNX."""
    import transformers

    network = transformers.AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    settings = network.config.to_dict().items()
    numbers = {name: np.array(x) for name, x in settings if isinstance(x, int | float)}
    return numbers | {name: x.detach().numpy() for name, x in network.named_parameters()}


def _smollm2_int8(path: Path) -> None:
    from onnxruntime import quantization

    quantization.quantize_dynamic(file_of("smollm2"), path, per_channel=True)


def _smollm2_nbits(path: Path) -> None:
    from onnxruntime.quantization import matmul_nbits_quantizer

    floats = onnx.load(file_of("smollm2"))
    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(floats, block_size=32)
    quantizer.process()
    onnx.save(quantizer.model.model, path)


def _smollm2_genai(path: Path) -> None:
    python = environments.python_with(_GENAI, inherits=True)
    # As a script, since its package would load an older C++ library than PyTorch needs.
    (script,) = Path(python).parents[1].glob("lib/*/*/onnxruntime_genai/models/builder.py")
    builder = [python, str(script), "-m", SMOLLM2]
    with tempfile.TemporaryDirectory() as scratch:
        options = ["-p", "int4", "-e", "cpu", "-c", scratch, "--extra_options", "hf_token=false"]
        cli.output_of([*builder, "-o", str(path.parent), *options], timeout_seconds=_EXPORT_SECONDS)


def _whisper(path: Path, is_encoder: bool) -> None:
    import transformers

    from tools.bench.zoo import decoder_export

    network = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER)
    (decoder_export.speech_encoder if is_encoder else decoder_export.speech_step)(network, path)


_WRITERS: dict[str, Callable[[Path], None]] = {
    "smollm2": _smollm2,
    "smollm2_int8": _smollm2_int8,
    "smollm2_nbits": _smollm2_nbits,
    "smollm2_genai": _smollm2_genai,
    "whisper_decoder": lambda path: _whisper(path, is_encoder=False),
    "whisper_encoder": lambda path: _whisper(path, is_encoder=True),
}
NAMES = tuple(_WRITERS)


def file_of(name: str) -> Path:
    """Exports the model, unless the zoo has it."""
    folder = catalog.ZOO / "decoders" / name
    if not folder.exists():
        print(f"exporting {name}, once", file=sys.stderr)
        with catalog.staged(folder) as stage:
            _WRITERS[name](stage / "model.onnx")
    return folder / "model.onnx"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools.bench.zoo.decoders", description=__doc__)
    parser.add_argument("models", nargs="+", choices=NAMES)
    for name in parser.parse_args().models:
        print(file_of(name), flush=True)


if __name__ == "__main__":
    main()
