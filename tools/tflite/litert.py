"""Asks LiteRT for answers."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tools.tflite.builder import build
from tools.tflite.graph import FLOAT32, Array, Graph, Node, Tensor

REFERENCE = OpResolverType.BUILTIN_REF
OPTIMIZED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
XNNPACK = OpResolverType.BUILTIN


class Refused(Exception):
    """The draw makes no case, and another should take its place."""


def run(model: bytes, inputs: Sequence[Array], kernels: OpResolverType) -> list[Array]:
    try:
        interpreter = Interpreter(
            model_content=model, experimental_op_resolver_type=kernels, num_threads=1
        )
        feeds = list(zip(interpreter.get_input_details(), inputs, strict=True))
        for details, value in feeds:
            if tuple(details["shape"]) != value.shape:
                interpreter.resize_tensor_input(details["index"], value.shape, strict=True)
        interpreter.allocate_tensors()
        for details, value in feeds:
            interpreter.set_tensor(details["index"], value)
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        return [np.asarray(interpreter.get_tensor(details["index"])) for details in outputs]
    except (RuntimeError, ValueError) as error:
        raise Refused(str(error)) from error


def run_node(node: Node, kernels: OpResolverType) -> list[Array]:
    graph = Graph([node], node.outputs)
    return run(build(graph), [tensor.value for tensor in graph.inputs], kernels)


def run_in_float(node: Node, kernels: OpResolverType) -> list[Array]:
    """What the node would give if none of its tensors were quantized."""

    def twin(tensor: Tensor) -> Tensor:
        if not tensor.type.scales:
            return tensor
        return Tensor(FLOAT32, tensor.real.astype(np.float32), tensor.constant, tensor.variable)

    inputs = [tensor and twin(tensor) for tensor in node.inputs]
    outputs = [twin(tensor) for tensor in node.outputs]
    return run_node(
        dataclasses.replace(node, inputs=inputs, outputs=outputs, intermediates=()), kernels
    )
