"""SmolLM2 in llama.cpp's Q4_0. A script, since it runs in an environment of its own.

It is timed only, so the file has no vocabulary, and the keys' columns keep their order.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import gguf
import llama_cpp
import numpy as np


def write(weights: Path, path: Path) -> None:
    """`weights` is an .npz of the network's tensors, with the numbers of its configuration."""
    tensors = dict(np.load(weights))
    config = {name: tensors.pop(name).item() for name in list(tensors) if not tensors[name].ndim}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with tempfile.TemporaryDirectory() as scratch:
        writer = gguf.GGUFWriter(f"{scratch}/f32.gguf", "llama")
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_vocab_size(config["vocab_size"])
        writer.add_tokenizer_model("no_vocab")
        for name, tensor in tensors.items():
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        options = llama_cpp.llama_model_quantize_default_params()
        # By default the output matrix would have 8 bits, which is slower.
        options.ftype, options.pure = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0, True
        if llama_cpp.llama_model_quantize(f"{scratch}/f32.gguf".encode(), bytes(path), options):
            raise SystemExit("llama.cpp could not quantize the model")


def median_ms(path: Path, threads: int, past: int, warmup: int, runs: int) -> float:
    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(
        bytes(path), llama_cpp.llama_model_default_params()
    )
    options = llama_cpp.llama_context_default_params()
    options.n_threads = options.n_threads_batch = threads
    options.n_ctx = past + warmup + runs
    context = llama_cpp.llama_init_from_model(model, options)

    def step(count: int) -> float:
        tokens = (llama_cpp.llama_token * count)(*range(100, 100 + count))
        start = time.perf_counter()
        if llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(tokens, count)):
            raise SystemExit("llama.cpp could not decode")
        llama_cpp.llama_get_logits(context)
        return 1000 * (time.perf_counter() - start)

    step(past)
    return statistics.median([step(1) for _ in range(warmup + runs)][warmup:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--write", type=Path, metavar="WEIGHTS.npz")
    action.add_argument("--time", type=int, nargs=4, metavar=("THREADS", "PAST", "WARMUP", "RUNS"))
    args = parser.parse_args()
    if args.write:
        write(args.write, args.model)
    else:
        print(median_ms(args.model, *args.time))


if __name__ == "__main__":
    main()
