"""The zoo's ONNX files that PyTorch did not write. Their expected answers are ONNX Runtime's.

A quantized model has no single right answer: a last-bit difference in a float tips some value to
the next step, and that tips more in every later layer. So each gets a `tolerance.json`, measured
on ONNX Runtime alone: the largest Euclidean distance between its plain run and runs that are just
as right (graph optimizations on, or the float constants nudged by a rounding error), and a margin.
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx
import onnxruntime

from tools.bench.zoo import bounded, catalog, shipped, tensors
from tools.bench.zoo.catalog import Form, Model
from tools.bench.zoo.tensors import Expectation, Tensors

_MINILM = "Xenova/all-MiniLM-L6-v2"
_NUDGE = 1e-6  # Relative; about what another order of summation does to an f32 dot product.
_NUDGED_RUNS = 8


def _with_unsigned_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same model, but that ONNX Runtime multiplies exactly on any processor.

    Without VNNI, its products of unsigned by signed bytes saturate.
    """
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for constant in copy.graph.initializer:
        if constant.data_type == onnx.TensorProto.INT8:
            values = onnx.numpy_helper.to_array(constant).astype(np.int16) + 128
            unsigned = np.asarray(values, np.uint8)
            constant.CopyFrom(onnx.numpy_helper.from_array(unsigned, constant.name))
    del copy.graph.value_info[:]
    return copy


def _run(model: onnx.ModelProto, inputs: Tensors, optimized: bool = False) -> Tensors:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def _nudged(model: onnx.ModelProto, seed: int) -> onnx.ModelProto:
    random = np.random.default_rng(seed)
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    # These would change a size, or raise a negative number to a fraction.
    nodes = (node for node in model.graph.node if node.op_type in ("Resize", "Pow"))
    exact = {name for node in nodes for name in node.input[1:]}
    for constant in copy.graph.initializer:
        if constant.data_type == onnx.TensorProto.FLOAT and constant.name not in exact:
            values = onnx.numpy_helper.to_array(constant)
            factors = random.uniform(1 - _NUDGE, 1 + _NUDGE, values.shape)
            # Whole numbers are exact, as a mask's `1 - x` must be.
            values = values * np.where(values == np.rint(values), 1, factors)
            nudged = np.asarray(values, np.float32)
            constant.CopyFrom(onnx.numpy_helper.from_array(nudged, constant.name))
    return copy


def _equally_right_answers(model: onnx.ModelProto, inputs: Tensors) -> Iterator[Tensors]:
    yield _run(model, inputs, optimized=True)
    for seed in range(_NUDGED_RUNS):
        yield _run(_nudged(model, seed), inputs)


def tokens(batch: int, length: int) -> Tensors:
    """Random words between BERT's markers. Each row is shorter than the last, and padded."""
    pad, start, end, first_word, vocabulary = 0, 101, 102, 1000, 30522
    ids = np.random.default_rng(0).integers(first_word, vocabulary, (batch, length), np.int64)
    for row in range(batch):
        used = length - row * length // (2 * batch)
        ids[row, 0], ids[row, used - 1], ids[row, used:] = start, end, pad
    mask = (ids != pad).astype(np.int64)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def _download_minilm(model: Model, path: Path) -> Tensors:
    file = "onnx/model_quantized.onnx" if model.quantized else "onnx/model.onnx"
    path.symlink_to(huggingface_hub.hf_hub_download(_MINILM, file))
    return tokens(model.batch, model.size)


def _quantize(model: Model, path: Path) -> Tensors:
    from onnxruntime import quantization

    from tools.bench.zoo import export, networks  # Brings in PyTorch, which MiniLM does not need.

    batches = ({"input": networks.sample(model.shape, seed).numpy()} for seed in range(1, 9))

    class Calibration(quantization.CalibrationDataReader):
        def get_next(self) -> Tensors | None:
            return next(batches, None)

    (form,) = model.forms
    source = catalog.MODELS[model.name.removesuffix(f"_{form}")].resized(model.batch, model.size)
    export.ensure(source, (Form.DYNAMO,))
    floats = onnx.load(source.folder(Form.DYNAMO) / "model.onnx")
    del floats.graph.value_info[:]  # The quantizer transposes weights, and leaves these stale.
    if form == Form.DYNAMIC:
        quantization.quantize_dynamic(floats, path, per_channel=True)
    else:
        formats = quantization.QuantFormat
        quantization.quantize_static(
            floats,
            path,
            Calibration(),
            quant_format=formats.QDQ if form == Form.QDQ else formats.QOperator,
            # ONNX Runtime's x86 operators are fast only on unsigned activations.
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
        )
    return tensors.load(source.folder(Form.DYNAMO) / "input.npz")


_DOWNLOADS = {
    "minilm": _download_minilm,
    "piper": bounded.piper,
    "kokoro": bounded.kokoro,
    "hey_jarvis": bounded.wake_word,
    "ppocr_detector": shipped.text_detector,
    "ppocr_recognizer": shipped.text_recognizer,
    "magika": shipped.file_classifier,
    "silero_vad": shipped.voice_detector,
}


def write(model: Model) -> None:
    if Form.DOWNLOADED in model.forms:
        make = _DOWNLOADS[model.name.removesuffix("_quantized")]
    else:
        make = bounded.detector if Form.DETECTOR in model.forms else _quantize
    with catalog.staged(model.folder()) as stage:
        inputs = make(model, stage / "model.onnx")
        proto = _with_unsigned_weights(onnx.load(stage / "model.onnx"))
        expected = _run(proto, inputs)
        tensors.save(stage / "input.npz", inputs)
        expectation = Expectation(expected, chaotic=model.chaotic)
        if model.quantized:
            measure = dataclasses.replace(expectation, norm=tensors.EUCLIDEAN).error
            spread = max(map(measure, _equally_right_answers(proto, inputs)))
            expectation = Expectation.from_spread(expected, spread)
            expectation = dataclasses.replace(expectation, chaotic=model.chaotic)
        expectation.save(stage)
