"""How each peer is set up for a fair run.

A peer starts in two steps, so that start-up can be timed without Python's imports: one loads the
library, and the function that it returns opens a model. Every run takes NumPy arrays and gives
NumPy arrays in the model's declared layout, as a run of `tarn bench` does. LiteRT and OpenVINO, the
peers for the smallest models, are given their inputs once and timed on the bare call.
"""

import dataclasses
import functools
import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tools.bench.race import convert
from tools.bench.race.turns import SplitRun
from tools.bench.zoo import tensors
from tools.bench.zoo.catalog import Format, Model
from tools.bench.zoo.tensors import Tensors


@dataclasses.dataclass(frozen=True)
class Job:
    folder: Path  # Holds the model in the peer's format.
    file: Path  # The zoo's own file, for a peer that needs no conversion.
    inputs: Tensors
    outputs: list[str]
    threads: int


Infer = Callable[[], Tensors]
Open = Callable[[Job], Infer]


def onnxruntime_session(model: Path | bytes, threads: int, exact: bool = False) -> Any:
    """`exact` keeps sums of bytes from saturating on x86-64 without VNNI."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    if exact:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def openvino_config(threads: int) -> dict[str, Any]:
    return {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }


def ncnn_net(threads: int) -> Any:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_vulkan_compute = False
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = False
    return net


def _load_onnxruntime(exact: bool = False) -> Open:
    importlib.import_module("onnxruntime")

    def open_model(job: Job) -> Infer:
        session = onnxruntime_session(job.file, job.threads, exact)
        return lambda: dict(zip(job.outputs, session.run(job.outputs, job.inputs), strict=True))

    return open_model


def _load_openvino() -> Open:
    import openvino

    core = openvino.Core()
    core.get_property("CPU", "FULL_DEVICE_NAME")  # Loads the CPU plug-in.

    def open_model(job: Job) -> Infer:
        source = job.file
        if job.file.suffix == ".tflite":  # LiteRT, too, plans for one shape of an open batch.
            source = core.read_model(job.file)
            source.reshape({name: list(value.shape) for name, value in job.inputs.items()})
        model = core.compile_model(source, "CPU", openvino_config(job.threads))
        request = model.create_infer_request()
        for name, value in job.inputs.items():
            request.set_tensor(name, openvino.Tensor(value, shared_memory=True))
        # The Python class wraps this method in conversions that take tens of microseconds.
        infer = super(openvino.InferRequest, request).infer
        return SplitRun(
            functools.partial(infer, {}, share_outputs=True, decode_strings=False),
            lambda: {name: request.get_tensor(name).data for name in job.outputs},
        )

    return open_model


def _load_litert() -> Open:
    from ai_edge_litert.interpreter import Interpreter

    def open_model(job: Job) -> Infer:
        interpreter = Interpreter(str(job.file), num_threads=job.threads)  # Delegates to XNNPACK.
        interpreter.allocate_tensors()
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], job.inputs[port["name"]])
        outputs = interpreter.get_output_details()
        return SplitRun(
            interpreter.invoke,
            lambda: {port["name"]: interpreter.get_tensor(port["index"]) for port in outputs},
        )

    return open_model


def _load_ncnn() -> Open:
    import ncnn

    def open_model(job: Job) -> Infer:
        net = ncnn_net(job.threads)
        stem = job.folder / "model"
        if net.load_param(f"{stem}.param") or net.load_model(f"{stem}.bin"):
            raise RuntimeError("cannot load the converted model")
        # ncnn has no batch axis.
        ((image,),) = job.inputs.values()
        (output,) = job.outputs

        def infer() -> Tensors:
            with net.create_extractor() as extractor:
                extractor.input("in0", ncnn.Mat(image).clone())  # Layers may work in place.
                status, result = extractor.extract("out0")
                if status != 0:
                    raise RuntimeError(f"extract returned {status}")
                return {output: np.array(result)[np.newaxis]}

        return infer

    return open_model


def _load_mnn() -> Open:
    from MNN import expr, nn

    def open_model(job: Job) -> Infer:
        config = {"backend": "CPU", "numThread": job.threads, "precision": "high"}
        module = nn.load_module_from_file(
            str(job.folder / "model.mnn"),
            list(job.inputs),
            job.outputs,
            runtime_manager=nn.create_runtime_manager((config,)),
            shape_mutable=False,
        )
        # MNN has no 64-bit integers.
        arrays = [a.astype(np.int32) if a.dtype == np.int64 else a for a in job.inputs.values()]
        types = [expr.int if a.dtype == np.int32 else expr.float for a in arrays]
        inputs = [expr.const(a, a.shape, expr.NCHW, t) for a, t in zip(arrays, types, strict=True)]

        def infer() -> Tensors:
            results = [expr.convert(result, expr.NCHW) for result in module.forward(inputs)]
            return {name: r.read().copy() for name, r in zip(job.outputs, results, strict=True)}

        return infer

    return open_model


@dataclasses.dataclass(frozen=True)
class Peer:
    name: str
    title: str
    load: Callable[[], Open]
    # The environment that keeps it off AVX-512, where there is one.
    avx2_cap: Mapping[str, str] | None = None
    # The formats of the zoo's files that it races on, directly or after a conversion.
    formats: tuple[Format, ...] = (Format.ONNX,)
    distribution: str | None = None  # Its Python distribution, if that is not `name`.
    by_default: bool = True

    def job(self, model: Model, threads: int) -> Job:
        """Converts the model if need be. Raises EngineError."""
        folder = convert.folder_for(self.name, model)
        inputs = tensors.load(model.folder() / "input.npz")
        outputs = list(tensors.load(model.folder() / "expected.npz"))
        return Job(folder, model.file(), inputs, outputs, threads)

    def open(self, job: Job) -> Infer:
        return self.load()(job)


PEERS = {
    peer.name: peer
    for peer in (
        Peer("onnxruntime", "ONNX Runtime", _load_onnxruntime),
        Peer(
            "onnxruntime-exact",
            "ONNX Runtime, exact",
            functools.partial(_load_onnxruntime, exact=True),
            distribution="onnxruntime",
            by_default=False,
        ),
        Peer("openvino", "OpenVINO", _load_openvino, {"ONEDNN_MAX_CPU_ISA": "AVX2"}, tuple(Format)),
        Peer("ncnn", "ncnn", _load_ncnn),
        Peer("mnn", "MNN", _load_mnn),
        Peer(
            "litert",
            "LiteRT",
            _load_litert,
            formats=(Format.TFLITE,),
            distribution="ai-edge-litert",
        ),
    )
}
