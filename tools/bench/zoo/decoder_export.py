"""Exports one step of a decoder with its key-value cache, under the names that Optimum uses."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn

_KINDS = ("key", "value")
# The names of a tensor's open axes, by position.
Axes = Mapping[int, str]
_NEW: Axes = {0: "batch_size", 1: "sequence_length"}
_PAST: Axes = {0: "batch_size", 2: "past_sequence_length"}
_TOTAL: Axes = {0: "batch_size", 1: "total_sequence_length"}
_ENCODED: Axes = {0: "batch_size"}


def _cache(tensors: Sequence[Tensor]) -> transformers.DynamicCache:
    cache = transformers.DynamicCache()
    for layer, (keys, values) in enumerate(zip(tensors[::2], tensors[1::2], strict=True)):
        cache.update(keys, values, layer)
    return cache


def _flattened(cache: transformers.DynamicCache) -> list[Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def _names(prefix: str, layers: int, part: str = "") -> list[str]:
    return [f"{prefix}.{layer}{part}.{kind}" for layer in range(layers) for kind in _KINDS]


class _TextStep(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        ids, mask, positions, *past = inputs
        result = self.network(
            ids, attention_mask=mask, position_ids=positions, past_key_values=_cache(past)
        )
        return [result.logits, *_flattened(result.past_key_values)]


class _SpeechEncoder(nn.Module):
    """Also gives each decoder layer's keys and values of the sound, which never change."""

    def __init__(self, network: transformers.WhisperForConditionalGeneration) -> None:
        super().__init__()
        self.model = network.model

    def forward(self, features: Tensor) -> list[Tensor]:
        hidden = self.model.encoder(features).last_hidden_state
        return [
            project(hidden).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
            for attention in (layer.encoder_attn for layer in self.model.decoder.layers)
            for project in (attention.k_proj, attention.v_proj)
        ]


class _SpeechStep(nn.Module):
    def __init__(self, network: transformers.WhisperForConditionalGeneration) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> list[Tensor]:
        ids, *past = inputs
        own, encoded = past[: len(past) // 2], past[len(past) // 2 :]
        cache = transformers.EncoderDecoderCache(_cache(own), _cache(encoded))
        # Only its presence matters, since the cache has its keys and values.
        unread = torch.zeros(1, 1, self.network.config.d_model)
        result = self.network(
            decoder_input_ids=ids, encoder_outputs=(unread,), past_key_values=cache
        )
        return [result.logits, *_flattened(result.past_key_values.self_attention_cache)]


def _export(
    module: nn.Module,
    inputs: Mapping[str, tuple[Tensor, Axes]],
    outputs: list[str],
    path: Path,
    dynamo: bool,
) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    examples = tuple(example for example, _ in inputs.values())
    axes = {name: dict(open_axes) for name, (_, open_axes) in inputs.items()}
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            examples,
            path,
            input_names=list(inputs),
            output_names=outputs,
            dynamo=dynamo,
            dynamic_shapes=(tuple(axes.values()),) if dynamo else None,
            dynamic_axes=None if dynamo else axes,
            opset_version=None if dynamo else 17,
            verbose=False,
        )


def text_step(network: transformers.PreTrainedModel, path: Path, dynamo: bool = False) -> None:
    config = network.config
    batch, new, past = 2, 3, 5
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    depth = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    inputs = {
        "input_ids": (torch.ones(batch, new, dtype=torch.int64), _NEW),
        "attention_mask": (torch.ones(batch, past + new, dtype=torch.int64), _TOTAL),
        "position_ids": (torch.arange(past, past + new).repeat(batch, 1), _NEW),
    }
    for name in _names("past_key_values", config.num_hidden_layers):
        inputs[name] = (torch.zeros(batch, heads, past, depth), _PAST)
    outputs = ["logits", *_names("present", config.num_hidden_layers)]
    _export(_TextStep(network), inputs, outputs, path, dynamo)


def speech_encoder(network: transformers.WhisperForConditionalGeneration, path: Path) -> None:
    config = network.config
    features = torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions)
    outputs = _names("present", config.decoder_layers, ".encoder")
    _export(_SpeechEncoder(network), {"input_features": (features, {})}, outputs, path, False)


def speech_step(
    network: transformers.WhisperForConditionalGeneration, path: Path, dynamo: bool = False
) -> None:
    config = network.config
    batch, new, past = 2, 3, 5
    heads, layers = config.decoder_attention_heads, config.decoder_layers
    inputs = {"input_ids": (torch.ones(batch, new, dtype=torch.int64), _NEW)}
    for part, length, axes in (
        (".decoder", past, _PAST),
        (".encoder", config.max_source_positions, _ENCODED),
    ):
        for name in _names("past_key_values", layers, part):
            inputs[name] = (torch.zeros(batch, heads, length, config.d_model // heads), axes)
    outputs = ["logits", *_names("present", layers, ".decoder")]
    _export(_SpeechStep(network), inputs, outputs, path, dynamo)
