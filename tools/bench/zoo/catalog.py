"""Which models the zoo holds, and where their files go.

A `Model` is a network at one input shape. It is stored once for each of its forms, that is, for
each way to a file: `<zoo>/<key>/<form>/` holds `model.onnx` or `model.tflite`, `input.npz` and
`expected.npz`. A form's folder appears only when it is complete. This module imports nothing but
the standard library.
"""

import argparse
import contextlib
import dataclasses
import enum
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ZOO = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn" / "zoo"


class Format(enum.StrEnum):
    ONNX = "onnx"
    TFLITE = "tflite"


class Form(enum.StrEnum):
    DYNAMO = "dynamo"  # torch.onnx.export at its defaults.
    LEGACY = "legacy"  # torch.onnx.export(dynamo=False).
    DOWNLOADED = "downloaded"  # Somebody else's file, untouched.
    DETECTOR = "detector"  # With its post-processing, as its makers export it.
    # Another model of the zoo, quantized by ONNX Runtime's tool.
    QDQ = "qdq"
    QOPERATOR = "qoperator"
    DYNAMIC = "dynamic"
    TFLITE = "tflite"  # Somebody else's .tflite file, untouched.
    # A Keras application, through TensorFlow's converter.
    FLOAT = "float"
    F16 = "f16"
    DYNAMIC_RANGE = "dynamic_range"
    INT8 = "int8"


_KERAS_FORMS = (Form.FLOAT, Form.F16, Form.DYNAMIC_RANGE, Form.INT8)


@dataclasses.dataclass(frozen=True)
class Model:
    name: str
    # The input's shape after the batch. None stands for `size`.
    dims: tuple[int | None, ...] = (3, None, None)
    size: int = 224
    batch: int = 1
    forms: tuple[Form, ...] = (Form.DYNAMO, Form.LEGACY)
    legacy_opset: int = 17
    quantized: bool = False  # For ONNX; a .tflite file is asked.
    chaotic: tuple[str, ...] = ()  # Outputs that a last-bit difference changes wholly.
    pixels: tuple[float, float] = (0, 1)  # Black and white, in a .tflite file's float input.
    guessable: bool = True  # Whether `convert --pack` finds shapes that work without an input.
    source: Path | None = None  # The user's file, for a model that is not in the catalog.

    @property
    def format(self) -> Format:
        return Format.TFLITE if self.forms[0] in (Form.TFLITE, *_KERAS_FORMS) else Format.ONNX

    @property
    def resizable(self) -> bool:
        """If not, the file decides the shapes, and `shape` means nothing."""
        return Form.TFLITE not in self.forms

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.batch, *(self.size if dim is None else dim for dim in self.dims))

    @property
    def key(self) -> str:
        """The name, followed by whatever differs from the catalog's shape."""
        listed = self if self.source else MODELS[self.name]
        batch = f"-b{self.batch}" if self.batch != listed.batch else ""
        size = f"-s{self.size}" if self.size != listed.size else ""
        return self.name + batch + size

    def folder(self, form: Form | None = None) -> Path:
        return ZOO / self.key / (form or self.forms[0])

    def file(self, form: Form | None = None) -> Path:
        return self.folder(form) / f"model.{self.format}"

    def resized(self, batch: int | None = None, size: int | None = None) -> "Model":
        return dataclasses.replace(self, batch=batch or self.batch, size=size or self.size)


def _speed_only(name: str, size: int = 224) -> Model:
    return Model(name, size=size, forms=(Form.DYNAMO,))


def _quantized(source: str, form: Form) -> Model:
    return Model(f"{source}_{form}", forms=(form,), quantized=True)


def _keras(name: str, pixels: tuple[float, float]) -> tuple[Model, ...]:
    return tuple(
        Model(f"keras_{name}_{form}", dims=(None, None, 3), forms=(form,), pixels=pixels)
        for form in _KERAS_FORMS
    )


_FIVE = (
    Model("resnet18", legacy_opset=13),
    Model("resnet50"),
    Model("mobilenet_v2"),
    Model("mobilenet_v3_large", legacy_opset=13),
    Model("squeezenet1_1", legacy_opset=13),
)
_TWELVE = (
    *_FIVE,
    Model("efficientnet_b0"),
    Model("googlenet", legacy_opset=13),
    Model("densenet121"),
    Model("shufflenet_v2_x1_0", legacy_opset=13),
    Model("convnext_tiny", legacy_opset=13),
    Model("vit_small_patch16_224"),
    Model("lraspp_mobilenet_v3_large", size=320),
)
_BREADTH = (
    Model("swin_t", legacy_opset=13),
    Model("deeplabv3_mobilenet_v3_large", size=256, legacy_opset=13),
    Model("mc3_18", dims=(3, 8, None, None), size=56),
    Model("unet", size=96, legacy_opset=13),
    Model("lstm", dims=(None, 40), size=24, legacy_opset=13),
    Model("whisper_encoder", dims=(80, None), size=200),
    Model("wav2vec2", dims=(None,), size=8000),
)
_FOREIGN = (
    Model("minilm", dims=(None,), size=128, forms=(Form.DOWNLOADED,)),
    Model("minilm_quantized", dims=(None,), size=128, forms=(Form.DOWNLOADED,), quantized=True),
)
_SHIPPED = (
    Model("ppocr_detector", dims=(3, 320, None), size=640, forms=(Form.DOWNLOADED,)),
    Model(
        "ppocr_recognizer", dims=(3, 48, None), size=320, forms=(Form.DOWNLOADED,), guessable=False
    ),
    Model("magika", dims=(2048,), forms=(Form.DOWNLOADED,)),
    Model("silero_vad", dims=(576,), forms=(Form.DOWNLOADED,), guessable=False),
)
_INT8 = (
    _quantized("resnet18", Form.QDQ),
    _quantized("resnet50", Form.QDQ),
    _quantized("mobilenet_v2", Form.QDQ),
    _quantized("mobilenet_v3_large", Form.QDQ),
    _quantized("efficientnet_b0", Form.QDQ),
    _quantized("squeezenet1_1", Form.QDQ),
    _quantized("resnet18", Form.QOPERATOR),
    _quantized("vit_small_patch16_224", Form.DYNAMIC),
)
_TFLITE = (
    Model("face_detection_short_range", forms=(Form.TFLITE,), pixels=(-1, 1)),
    Model("face_detection_full_range_sparse", forms=(Form.TFLITE,), pixels=(-1, 1)),
    Model("face_landmark", forms=(Form.TFLITE,)),
    Model("hand_landmark_full", forms=(Form.TFLITE,)),
    Model("selfie_segmentation", forms=(Form.TFLITE,)),
    *_keras("mobilenet_v2", pixels=(-1, 1)),
    *_keras("mobilenet_v3_large", pixels=(0, 255)),
    *_keras("efficientnet_b0", pixels=(0, 255)),
)
_KOKORO = Model("kokoro", dims=(None,), size=24, forms=(Form.DOWNLOADED,), chaotic=("waveform",))
_BOUNDED = (
    Model("ssdlite", size=320, forms=(Form.DETECTOR,)),
    Model("faster_rcnn", size=320, forms=(Form.DETECTOR,)),
    Model("yolo11n", size=640, forms=(Form.DETECTOR,)),
    Model("piper", dims=(None,), size=81, forms=(Form.DOWNLOADED,)),
    _KOKORO,
    dataclasses.replace(_KOKORO, name="kokoro_quantized", size=52, quantized=True),
    Model("hey_jarvis", dims=(16, 96), forms=(Form.DOWNLOADED,)),
    Model("hey_jarvis_tflite", forms=(Form.TFLITE,)),
)

_OTHERS = (
    _speed_only("regnet_y_400mf"),
    _speed_only("resnext50_32x4d"),
    _speed_only("mnasnet1_0", 192),
    _speed_only("inception_v3", 299),
    _speed_only("vgg11_bn", 160),
    _speed_only("efficientnet_v2_s", 256),
    _speed_only("mobilevit_xs", 256),
    _speed_only("resnet34", 320),
)
# One small member of each of many of timm's families, with its image side if that is not 224.
_FAMILY_MEMBERS = """
    cait_xxs24_224 coat_lite_tiny coatnet_nano_rw_224 convit_tiny convmixer_1024_20_ks9_p14
    convnextv2_atto crossvit_tiny_240:240 cs3darknet_focus_s:256 davit_tiny
    deit_tiny_distilled_patch16_224 densenetblur121d dla46x_c dpn48b eca_botnext26ts_256:256
    edgenext_xx_small:256 efficientformer_l1 efficientformerv2_s0 efficientvit_b0 efficientvit_m0
    ese_vovnet19b_dw fasternet_t0 fastvit_t8:256 focalnet_tiny_srf gcvit_xxtiny ghostnetv2_100
    gmlp_ti16_224 hardcorenas_a hgnetv2_b0 hrnet_w18_small inception_next_atto legacy_seresnet18
    levit_128s mambaout_femto mixnet_s mobilenetv4_conv_small mobileone_s0 mobilevitv2_050:256
    mvitv2_tiny nf_regnet_b0:192 pit_ti_224 poolformer_s12 pvt_v2_b0 rdnet_tiny regnetz_005
    repghostnet_050 repvit_m0_9 res2net50_48w_2s resnest14d resnetv2_18 rexnet_100 selecsls42
    shvit_s1 skresnet18 starnet_s050 swiftformer_xs swin_tiny_patch4_window7_224 swinv2_cr_tiny_224
    tiny_vit_5m_224 tresnet_m twins_pcpvt_small visformer_tiny xception41:299 xcit_nano_12_p16_224
"""
_FAMILIES = tuple(
    Model(name, size=int(size or 224))
    for name, _, size in (member.partition(":") for member in _FAMILY_MEMBERS.split())
)
_SWEEP = (*_OTHERS, *_FAMILIES, *_BREADTH, *_SHIPPED)

MODELS = {
    model.name: model for model in (*_TWELVE, *_FOREIGN, *_INT8, *_TFLITE, *_BOUNDED, *_SWEEP)
}

_TEXT = tuple(
    MODELS[name].resized(batch, length)
    for name in ("minilm", "minilm_quantized")
    for batch in (1, 4)
    for length in (8, 77, 256)
)

_FOR_PHONES = "mobilenet_v2 mobilenet_v3_large squeezenet1_1 shufflenet_v2_x1_0 resnet18"

GROUPS = {
    "five": _FIVE,
    "twelve": _TWELVE,
    "breadth": _BREADTH,
    "text": _TEXT,
    "accuracy": (*_TWELVE, *_BREADTH, *_TEXT, *_INT8),
    "int8": (*_INT8, MODELS["minilm_quantized"]),
    "tflite": _TFLITE,
    "bounded": _BOUNDED,
    "phone": tuple(MODELS[name] for name in _FOR_PHONES.split()),
    "others": _OTHERS,
    "families": _FAMILIES,
    "shipped": _SHIPPED,
    "sweep": _SWEEP,
}


def positive(text: str) -> int:
    """An argparse type."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def _from_file(path: Path) -> Model:
    """The name includes a digest, so that a changed file never meets a stale answer."""
    try:
        digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{path}: {error.strerror}") from None
    return Model(f"{path.stem}-{digest}", forms=(Form.TFLITE,), source=path.absolute())


def _lookup(name: str) -> tuple[Model, ...]:
    if name in GROUPS:
        return GROUPS[name]
    if name in MODELS:
        return (MODELS[name],)
    if name.endswith(".tflite"):
        return (_from_file(Path(name)),)
    raise argparse.ArgumentTypeError(
        f"unknown model {name!r}; groups: {', '.join(GROUPS)}; models: {', '.join(MODELS)}"
    )


def add_arguments(parser: argparse.ArgumentParser, *default: str) -> None:
    """Adds the arguments that `selected` reads."""
    parser.add_argument(
        "models",
        nargs="*",
        type=_lookup,
        default=[_lookup(name) for name in default],
        metavar="MODEL",
        help=f"models, .tflite files or groups ({', '.join(GROUPS)}); default: {' '.join(default)}",
    )
    parser.add_argument("--batch", type=positive, help="another batch size")
    parser.add_argument("--size", type=positive, help="another image side or sequence length")


def selected(args: argparse.Namespace) -> list[Model]:
    models = [model for group in args.models for model in group]
    fixed = [model.key for model in models if not model.resizable]
    if fixed and (args.batch or args.size):
        sys.exit(f"--batch and --size cannot change the shapes of {', '.join(fixed)}")
    return list(dict.fromkeys(model.resized(args.batch, args.size) for model in models))


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, which becomes `folder` if the block succeeds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", dir=folder.parent))
    try:
        yield stage
        stage.chmod(0o755)
        if not folder.exists():  # Another process may have been quicker.
            stage.rename(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
