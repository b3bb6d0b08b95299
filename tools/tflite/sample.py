"""Writes tests/tflite/colours.tflite: a tiny int8 classifier with all that a published one has.

It says whether a picture is mostly red, green or blue. Its batch is open, and it has a signature,
a normalization and a label file.
"""

import io
import zipfile
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import litert
from tools.tflite.builder import build
from tools.tflite.draw import constant
from tools.tflite.graph import Graph, Node, Tensor, Type

_PATH = Path(__file__).resolve().parents[2] / "tests/tflite/colours.tflite"
_LEVELS = Type("int8", (1 / 127,), 0)
_SCORES = Type("int8", (1 / 256,), -128)
_TENSOR_AXIS_LABELS, _NORMALIZATION = 2, 1


def _graph() -> Graph:
    def tensor(type: Type, *shape: int) -> Tensor:
        return Tensor(type, np.zeros((1, *shape), np.int8), open_axes=(0,))

    picture, averaged = tensor(_LEVELS, 8, 8, 3), tensor(_LEVELS, 4, 4, 3)
    colour, scores = tensor(_LEVELS, 3), tensor(_SCORES, 3)
    weights = constant(np.tile(np.eye(3)[:, None, None] / 4, (1, 2, 2, 1)), Type("int8", (2**-8,)))
    bias = constant(np.zeros(3), Type("int32", (2**-8 / 127,)))
    window = schema.Conv2DOptionsT(strideW=2, strideH=2)
    nodes = [
        Node("CONV_2D", [picture, weights, bias], [averaged], window),
        Node("MEAN", [averaged, constant([1, 2])], [colour], schema.ReducerOptionsT()),
        Node("SOFTMAX", [colour], [scores], schema.SoftmaxOptionsT(1.0)),
    ]
    return Graph(nodes, [scores])


def _metadata() -> bytes:
    """LiteRT does not ship this schema, so fields go by their numbers."""
    packer = flatbuffers.Builder()

    def table(offsets: dict[int, int], small: dict[int, int] | None = None) -> int:
        packer.StartObject(8)
        for slot, offset in offsets.items():
            packer.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, value in (small or {}).items():
            packer.PrependUint8Slot(slot, value, 0)
        return int(packer.EndObject())

    def only(entry: int) -> int:
        packer.StartVector(4, 1, 4)
        packer.PrependUOffsetTRelative(entry)
        return int(packer.EndVector())

    half = packer.CreateNumpyVector(np.array([127.5], np.float32))
    normalization = table({1: table({0: half, 1: half})}, {0: _NORMALIZATION})
    labels = table({0: packer.CreateString("labels.txt")}, {2: _TENSOR_AXIS_LABELS})
    inputs, outputs = only(table({4: only(normalization)})), only(table({6: only(labels)}))
    root = table({0: packer.CreateString("Colours"), 3: only(table({2: inputs, 3: outputs}))})
    packer.Finish(root, file_identifier=b"M001")
    return bytes(packer.Output())


def _describe(model: Any) -> None:
    main = model.subgraphs[0]
    (picture,), (scores,) = main.inputs, main.outputs
    main.tensors[picture].name = "serving_default_picture:0"
    main.tensors[scores].name = "StatefulPartitionedCall:0"
    ports = [schema.TensorMapT("picture", picture)], [schema.TensorMapT("scores", scores)]
    model.signatureDefs = [schema.SignatureDefT(*ports, signatureKey="serving_default")]
    model.metadata = [schema.MetadataT("TFLITE_METADATA", len(model.buffers))]
    model.buffers.append(schema.BufferT(np.frombuffer(_metadata(), np.uint8)))


def main() -> None:
    model = schema.ModelT.InitFromPackedBuf(build(_graph()))
    _describe(model)
    packer = flatbuffers.Builder()
    packer.Finish(model.Pack(packer), file_identifier=b"TFL3")
    file = io.BytesIO(bytes(packer.Output()))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "red\r\ngreen\r\nblue\r\n")
    _PATH.write_bytes(file.getvalue())

    green = np.tile(np.array([-127, 127, -127], np.int8), (1, 8, 8, 1))
    print("LiteRT gives a green picture", *litert.run(file.getvalue(), [green], litert.REFERENCE))


if __name__ == "__main__":
    main()
