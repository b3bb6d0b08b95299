"""Recurrent layers, whose state lives in variable tensors that start at zero."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import litert
from tools.tflite.draw import FLOAT, Draw, Kind, constant, unknown
from tools.tflite.graph import FLOAT32, Node, Shape, Tensor, Type
from tools.tflite.weights import bias, symmetric

_ACTIVATIONS = schema.ActivationFunctionType
# The scale that the integer LSTM computes its gates in.
_GATE = Type("int16", (2**-12,))


def _sequence(d: Draw, time_major: bool) -> tuple[Tensor, int]:
    batch, steps = d.integer(1, 2), d.integer(2, 4)
    shape = [steps, batch] if time_major else [batch, steps]
    return d.data([*shape, d.integer(2, 3)], (-2, 2.5)), batch


def _weights(d: Draw, shape: Shape, stored_as: str = "int8") -> Tensor:
    real = d.reals(shape, -1, 1)
    return constant(real, FLOAT32) if d.variant == "float32" else symmetric(real, stored_as)


def _state(type: Type, shape: Shape) -> Tensor:
    return Tensor(type, type.encode(np.zeros(shape)), variable=True)


def _answer_without_rounding(d: Draw) -> None:
    """LiteRT rounds a dynamic-range layer's inputs and states to 8 bits, and Tarn does not."""
    if "dynamic" in d.variant:
        layer = d.nodes[-1]
        d.oracle = lambda model, inputs: litert.run_in_float(layer, d.kernels)


def _rnn(d: Draw) -> Tensor:
    options = schema.SequenceRNNOptionsT(
        timeMajor=d.chance(),
        fusedActivationFunction=d.pick([_ACTIVATIONS.TANH, d.activation()]),
        asymmetricQuantizeInputs="asymmetric" in d.variant,
    )
    (x, batch), units = _sequence(d, options.timeMajor), d.integer(2, 4)
    w, r = _weights(d, [units, x.shape[2]]), _weights(d, [units, units])
    y = d.emit([x, w, r, bias(d, x, w, units), _state(FLOAT32, [batch, units])], FLOAT32, options)
    _answer_without_rounding(d)
    return y


def _lstm(d: Draw) -> Tensor:
    options = schema.UnidirectionalSequenceLSTMOptionsT(
        fusedActivationFunction=_ACTIVATIONS.TANH,
        cellClip=d.pick([0.0, 0.5, 10.0]),
        timeMajor=d.chance(),
        asymmetricQuantizeInputs="asymmetric" in d.variant,
    )
    (x, batch), units = _sequence(d, options.timeMajor), d.integer(2, 3)
    # The gates are input, forget, cell and output. A coupled input gate has no weights.
    gates, peeps = [d.chance(0.6), True, True, True], d.chance(0.4)
    w = [_weights(d, [units, x.shape[2]]) if gate else None for gate in gates]
    r = [_weights(d, [units, units]) if gate else None for gate in gates]
    peephole_type = "int16" if d.quantized else "int8"
    p = [_weights(d, [units], peephole_type) if peeps and gates[g] else None for g in (0, 1, 3)]
    b = [matrix and bias(d, x, matrix, units) for matrix in w]
    projection, norms = [None] * 2, [None] * d.pick([0, 4])

    def node(hidden: Type, cell: Type) -> Node:
        states = [_state(hidden, [batch, units]), _state(cell, [batch, units])]
        inputs = [x, *w, *r, *p, *b, *projection, *states, *norms]
        return Node(d.operator, inputs, [unknown(hidden)], options)

    layer = node(FLOAT32, FLOAT32)
    if d.quantized:
        (real,) = litert.run_in_float(layer, d.kernels)
        hidden = d.type_for(min(float(real.min()), -0.2), max(float(real.max()), 0.2))
        layer = node(hidden, Type("int16", (d.pick([2**-11, 2**-12]),)))
        layer.intermediates = [unknown(type) for type in (_GATE, _GATE, _GATE, _GATE, hidden)]
    (y,) = d.add(layer)
    _answer_without_rounding(d)
    # The integer kernel rounds every gate, and the state at every step.
    d.tolerate_kernel_error()
    return y


_FLOATS = (*FLOAT, "float32_dynamic", "float32_dynamic_asymmetric")

KINDS = [
    Kind("UNIDIRECTIONAL_SEQUENCE_RNN", _rnn, _FLOATS, resizable=False),
    Kind("UNIDIRECTIONAL_SEQUENCE_LSTM", _lstm, [*_FLOATS, "int8"], resizable=False, recorded=6),
]
