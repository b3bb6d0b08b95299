"""Writes a graph as a .tflite file."""

import enum
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.graph import Graph, Node, Tensor

_ALIGNMENT = 16
# LiteRT registers every other operator from version 1.
_FIRST_VERSIONS = {"BROADCAST_TO": 2}


class Layout(enum.Enum):
    USUAL = enum.auto()
    # As in files from before there were more than 127 operators.
    DEPRECATED_CODES = enum.auto()
    # As in files over 2 GB: the constants follow the flatbuffer.
    TRAILING_BUFFERS = enum.auto()


def build(graph: Graph, layout: Layout = Layout.USUAL) -> bytes:
    return _Builder(layout).file(graph)


def _stored_bytes(tensor: Tensor) -> bytes:
    values = tensor.sparsity.values if tensor.sparsity else tensor.value
    if tensor.type.name == "int4":
        nibbles = np.pad(values.ravel(), (0, values.size % 2)).astype(np.uint8) & 15
        values = nibbles[::2] | nibbles[1::2] << 4
    return values.tobytes()


def _aligned(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)


class _Builder:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._operators: list[str] = []
        self._constants: list[bytes] = []
        self._subgraphs: list[Any] = []

    def file(self, graph: Graph) -> bytes:
        self._add_subgraph(graph)
        if self._layout != Layout.TRAILING_BUFFERS:
            return self._pack([schema.BufferT(np.frombuffer(c, np.uint8)) for c in self._constants])
        # Offsets have a fixed width, so a first pass with any of them gives the length.
        buffers = [schema.BufferT(offset=1, size=len(data)) for data in self._constants]
        offset = len(_aligned(self._pack(buffers)))
        for buffer, data in zip(buffers, self._constants, strict=True):
            buffer.offset = offset
            offset += len(_aligned(data))
        return b"".join(map(_aligned, [self._pack(buffers), *self._constants]))

    def _pack(self, buffers: list[Any]) -> bytes:
        model = schema.ModelT(
            version=3,
            operatorCodes=[self._code(operator) for operator in self._operators],
            subgraphs=self._subgraphs,
            buffers=[schema.BufferT(), *buffers],  # Buffer 0 means none.
        )
        packer = flatbuffers.Builder()
        packer.Finish(model.Pack(packer), file_identifier=b"TFL3")
        return bytes(packer.Output())

    def _code(self, operator: str) -> Any:
        builtin = schema.BuiltinOperator
        code = getattr(builtin, operator, builtin.CUSTOM)
        deprecated = min(code, builtin.PLACEHOLDER_FOR_GREATER_OP_CODES)
        omitted = self._layout == Layout.DEPRECATED_CODES and code == deprecated
        return schema.OperatorCodeT(
            deprecatedBuiltinCode=deprecated,
            builtinCode=0 if omitted else code,
            customCode=operator if code == builtin.CUSTOM else None,
            version=_FIRST_VERSIONS.get(operator, 1),
        )

    def _add_subgraph(self, graph: Graph) -> int:
        position, subgraph = len(self._subgraphs), schema.SubGraphT()
        self._subgraphs.append(subgraph)
        indices = {tensor: index for index, tensor in enumerate(graph.tensors)}
        subgraph.tensors = [self._tensor(tensor, f"t{index}") for tensor, index in indices.items()]
        subgraph.inputs = [indices[tensor] for tensor in graph.inputs]
        subgraph.outputs = [indices[tensor] for tensor in graph.outputs]
        subgraph.operators = [self._operator(node, indices) for node in graph.nodes]
        return position

    def _tensor(self, tensor: Tensor, name: str) -> Any:
        def shape(open_size: int) -> list[int]:
            return [open_size if i in tensor.open_axes else n for i, n in enumerate(tensor.shape)]

        table = schema.TensorT(
            name=name,
            type=getattr(schema.TensorType, tensor.type.name.upper()),
            shape=shape(1),
            shapeSignature=shape(-1) if tensor.open_axes else None,
            isVariable=tensor.variable,
            sparsity=tensor.sparsity and tensor.sparsity.parameters,
        )
        if scales := tensor.type.scales:
            table.quantization = schema.QuantizationParametersT(
                scale=list(scales),
                zeroPoint=[tensor.type.zero_point] * len(scales),
                quantizedDimension=tensor.type.axis,
            )
        if tensor.constant and tensor.value.size:
            self._constants.append(_stored_bytes(tensor))
            table.buffer = len(self._constants)
        return table

    def _operator(self, node: Node, indices: dict[Tensor, int]) -> Any:
        if node.operator not in self._operators:
            self._operators.append(node.operator)
        table = schema.OperatorT(
            opcodeIndex=self._operators.index(node.operator),
            inputs=[indices[tensor] if tensor else -1 for tensor in node.inputs],
            outputs=[indices[tensor] for tensor in node.outputs],
            intermediates=[indices[tensor] for tensor in node.intermediates] or None,
        )
        for field, subgraph in node.subgraphs.items():
            setattr(node.options, field, self._add_subgraph(subgraph))
        member = type(node.options).__name__.removesuffix("T")
        if isinstance(node.options, bytes):
            table.customOptions = np.frombuffer(node.options, np.uint8)
        elif hasattr(schema.BuiltinOptions, member):
            table.builtinOptionsType = getattr(schema.BuiltinOptions, member)
            table.builtinOptions = node.options
        elif node.options:
            table.builtinOptions2Type = getattr(schema.BuiltinOptions2, member)
            table.builtinOptions2 = node.options
        return table
