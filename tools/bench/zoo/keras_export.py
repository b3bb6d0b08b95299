"""Converts a Keras application with seeded weights to a .tflite file.

This is a program of its own, because it runs in TensorFlow's environment; `tflite.py` starts it.
As in `networks.py`, no bias or scale keeps a value that would hide an error, and the batch norms
take their statistics from sample inputs. The output is logits: a softmax of them would be flat.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

from tools.bench.zoo.catalog import Form

Pictures = npt.NDArray[np.float32]

_APPLICATIONS = {
    "keras_mobilenet_v2": keras.applications.MobileNetV2,
    "keras_mobilenet_v3_large": keras.applications.MobileNetV3Large,
    "keras_efficientnet_b0": keras.applications.EfficientNetB0,
}


def _randomize(network: Any) -> None:
    random = np.random.default_rng(0)
    for layer in network.layers:
        for weight in layer.trainable_weights:
            shape = tuple(weight.shape)
            match weight.name:
                case "kernel":
                    values = random.normal(0, math.prod(shape[:-1]) ** -0.5, shape)
                case "gamma":
                    values = random.uniform(0.5, 1, shape)
                case "beta":
                    # With half of its units switched off, a deep random network amplifies
                    # rounding errors until a quantized one answers with little but noise.
                    values = random.normal(1, 0.25, shape)
                case _:
                    values = random.normal(0, 0.05, shape)
            weight.assign(values)


def _calibrate(network: Any, pictures: Pictures) -> None:
    for layer in network.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0  # Keeps nothing but the last batch's statistics.
        elif isinstance(layer, keras.layers.Dropout):
            layer.rate = 0.0
        elif isinstance(layer, keras.layers.Normalization):  # EfficientNet's, after a rescaling.
            layer.adapt(pictures / 255)
    network(pictures, training=True)


def _build(name: str, pictures: Pictures) -> Any:
    network = _APPLICATIONS[name](
        weights=None, input_shape=pictures.shape[1:], classifier_activation=None
    )
    _randomize(network)
    _calibrate(network, pictures)
    return network


def _convert(network: Any, form: Form, pictures: Pictures, batch: int) -> bytes:
    image = keras.Input(pictures.shape[1:], batch_size=batch, name="input")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(image, network(image)))
    if form != Form.FLOAT:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == Form.F16:
        converter.target_spec.supported_types = [tf.float16]
    if form == Form.INT8:
        converter.representative_dataset = lambda: ([np.stack([p] * batch)] for p in pictures)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools.bench.zoo.keras_export", description=__doc__)
    parser.add_argument("name", choices=list(_APPLICATIONS))
    parser.add_argument("form", type=Form)
    parser.add_argument("batch", type=int)
    parser.add_argument("pictures", type=Path, help="a .npy file of sample inputs, as one batch")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    pictures = np.load(args.pictures)
    network = _build(args.name, pictures)
    args.output.write_bytes(_convert(network, args.form, pictures, args.batch))


if __name__ == "__main__":
    main()
