"""What can be done with a model without running it."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from tarn import _engine
from tarn._arrays import to_engine
from tarn._errors import Error, quote, within
from tarn._model import (
    Model,
    Path,
    Source,
    TensorInfo,
    as_texts,
    check_names_tarn_file,
    encode_path,
    is_half,
    refuse_inputs,
    tensor_info,
)

_WEIGHT_TYPES = (None, "f16", "int8", "int4")


def convert(
    source: Source,
    path: Path,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    pack: bool = False,
    fp16_weights: bool = False,
    metadata: Mapping[str, str] | None = None,
    labels: Sequence[str] | None = None,
    limits: Mapping[str, float] | None = None,
    signature: str | None = None,
    max_dims: Mapping[str, int] | None = None,
    weights: str | None = None,
    precision: str = "f32",
) -> None:
    """Writes a model as a .tarn file, whole or not at all.

    Args:
        source: An ONNX, .tflite or .tarn model: its path, its bytes or an onnx.ModelProto.
        path: Where to write.
        dims: Sizes for dimensions, by name or as "INPUT:AXIS", which are then closed for good.
        shapes: The same, as whole shapes by input name.
        pack: Adds the weights as this machine's kernels want them, for a faster start.
        fp16_weights: The same as weights="f16".
        metadata: Free text by key, added to the model's own.
        labels: The names of a classifier's classes, in place of the model's own.
        limits: As for Session.
        signature: Likewise.
        max_dims: Bounds on open sizes, which every plan of the file then has.
        weights: Rounds the weights to "f16", "int8" or "int4". The model still computes in float32.
        precision: That of the sessions to `pack` for, on this processor.
    """
    if weights not in _WEIGHT_TYPES or (fp16_weights and weights not in (None, "f16")):
        raise Error(
            f'weights must be "f16", or without fp16_weights "int8" or "int4", not {weights!r}'
        )
    half = is_half(precision)
    if half and not pack:
        raise Error('precision only tells what to pack for; give pack=True, or weights="f16"')
    check_names_tarn_file(path)
    model = Model(source, limits, signature=signature)
    _engine.save(
        model.handle,
        encode_path(path),
        (_by_name("dims", dims), _by_name("shapes", shapes), {}, _by_name("max_dims", max_dims)),
        pack,
        half,
        _WEIGHT_TYPES.index("f16" if fp16_weights else weights),
        {**dict(model.description["metadata"]), **(metadata or {})},
        model.description["labels"] if labels is None else as_texts(labels),
    )


def infer_shapes(
    model: Source,
    shapes: Mapping[str, Sequence[int]] | None = None,
    *,
    dims: Mapping[str, int] | None = None,
    values: Mapping[str, ArrayLike] | None = None,
    limits: Mapping[str, float] | None = None,
    signature: str | None = None,
) -> dict[str, TensorInfo]:
    """Every named tensor's type and shape. Nothing runs, and what is not given stays open.

    Args:
        model: An ONNX, .tflite or .tarn model: its path, its bytes or an onnx.ModelProto.
        shapes: Whole shapes, by input name.
        dims: Sizes for dimensions, by name or as "INPUT:AXIS".
        values: Inputs whose values decide a shape, such as a Reshape's target.
        limits: As for Session.
        signature: Likewise.
    """
    loaded = Model(model, limits, signature=signature)
    inputs = loaded.description["inputs"] + loaded.description["optional_inputs"]
    elements = {name: element for name, element, _ in inputs}
    tensors = {}
    try:
        for name, value in _by_name("values", values).items():
            if name not in elements:
                refusal = refuse_inputs(loaded.description, [name])
                raise refusal or Error(f"no input is named {quote(name)}")
            try:
                array = to_engine(value, elements[name])
            except Error as error:
                raise within(f"input {quote(name)}", error) from None
            tensors[name] = (elements[name], array.shape, array.tobytes())
        bindings: _engine.Bindings = (
            _by_name("dims", dims),
            _by_name("shapes", shapes),
            tensors,
            {},
        )
        inner, outputs = _engine.infer(loaded.handle, bindings)
    except Error as error:
        raise within(loaded.path, error) from None
    return {tensor[0]: tensor_info(tensor) for tensor in inner + outputs if tensor[0]}


def _by_name(parameter: str, value: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise TypeError(f"{parameter} is a dict with names as keys, not {type(value).__name__}")
    return value or {}
