"""Attention in float64, and small decoders as exporters and ONNX Runtime's tools write them."""

import numpy as np
import onnx
from small_models import model, random

HEADS, KEY_HEADS, SIZE, WORDS = 4, 2, 8, 96
WIDTH = HEADS * SIZE
STATE = {"present.*": "past.*"}


def microsoft(text, **weights):
    proto = model(text, **weights)
    proto.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return proto


def split(x, heads):
    return x.reshape(*x.shape[:2], heads, -1).transpose(0, 2, 1, 3)


def join(x):
    return x.transpose(0, 2, 1, 3).reshape(x.shape[0], x.shape[2], -1)


def attend(q, k, v, addend=0, scale=None, softcap=0):
    k, v = (np.repeat(x.astype(np.float64), q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = q @ k.swapaxes(2, 3) * (scale or q.shape[3] ** -0.5)
    scores = (softcap * np.tanh(scores / softcap) if softcap else scores) + addend
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


def hide(visible):
    return np.where(visible, 0, -np.inf)


def tables(pairs, length=3000):
    angles = np.outer(np.arange(length), 100.0 ** (-np.arange(pairs) / pairs))
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


def rotate(x, cos, sin, interleaved=False):
    """`cos` and `sin` are [batch, tokens, pairs]."""
    pairs = cos.shape[-1]
    a, b = (
        np.arange(2 * pairs).reshape(pairs, 2).T
        if interleaved
        else np.arange(2 * pairs).reshape(2, pairs)
    )
    turned = (x[..., a] + 1j * x[..., b].astype(np.float64)) * (cos + 1j * sin)[:, None]
    y = x.astype(np.float64)
    y[..., a], y[..., b] = turned.real, turned.imag
    return y


WEIGHTS = {
    "table": random(WORDS, WIDTH),
    "wq": random(WIDTH, WIDTH, seed=1) / 4,
    "wk": random(WIDTH, KEY_HEADS * SIZE, seed=2) / 4,
    "wv": random(WIDTH, KEY_HEADS * SIZE, seed=3) / 4,
}
COS, SIN = tables(SIZE // 2)


def logits_of(ids, mask=None):
    """What every form of the decoder gives for a whole sequence."""
    x = WEIGHTS["table"][ids].astype(np.float64)
    q, k, v = (split(x @ WEIGHTS[w], WEIGHTS[w].shape[1] // SIZE) for w in ("wq", "wk", "wv"))
    count = ids.shape[1]
    q, k = (rotate(y, COS[None, :count], SIN[None, :count]) for y in (q, k))
    visible = np.tri(count, dtype=bool)
    if mask is not None:
        visible = visible & (mask[:, None, None] != 0)
    return join(attend(q, k, v, np.where(visible, 0, -1e300))) @ WEIGHTS["table"].T


_CACHE = f"float[batch, {KEY_HEADS}, past, {SIZE}]"
_RESULTS = f"""(float[batch, tokens, {WORDS}] logits,
    float[batch, {KEY_HEADS}, total, {SIZE}] "present.k",
    float[batch, {KEY_HEADS}, total, {SIZE}] "present.v")"""
_INPUTS = (
    f'int64[batch, tokens] ids, int64[batch, total] mask, {_CACHE} "past.k", {_CACHE} "past.v"'
)
_PROJECT = "x = Gather(table, ids) q = MatMul(x, wq) k = MatMul(x, wk) v = MatMul(x, wv)"
_PREDICT = "columns = Transpose(table) logits = MatMul(mixed, columns)"
_NUMBERS = {f"i{n}": np.array([n]) for n in range(9)} | {"minus": np.array([-1])}


def fused():
    """As ONNX Runtime's model builder writes it."""
    return microsoft(
        f"""({_INPUTS}) => {_RESULTS} {{ {_PROJECT}
        count = ReduceSum<keepdims=0>(mask, i1) last = Sub(count, i1) ends = Cast<to=6>(last)
        length = Shape<start=1>(mask) length32 = Cast<to=6>(length)
        mixed, "present.k", "present.v" = com.microsoft.GroupQueryAttention
            <num_heads={HEADS}, kv_num_heads={KEY_HEADS}, do_rotary=1>
            (q, k, v, "past.k", "past.v", ends, length32, cos, sin)
        {_PREDICT} }}""",
        **WEIGHTS,
        i1=np.array([1]),
        cos=COS,
        sin=SIN,
    )


def _heads(x, turns):
    text = f"""{x}4 = Reshape({x}, by_heads) {x}h = Transpose<perm=[0,2,1,3]>({x}4)"""
    if not turns:
        return f"{text} {x}r = Identity({x}h)"
    return f"""{text} {x}a = Slice({x}h, i0, i4, i3) {x}b = Slice({x}h, i4, i8, i3) {x}n = Neg({x}b)
        {x}t = Concat<axis=-1>({x}n, {x}a) {x}c = Mul({x}h, cosines) {x}s = Mul({x}t, sines)
        {x}r = Add({x}c, {x}s)"""


def _repeated(x, keeps_past):
    joined = f'Concat<axis=-2>("past.{x}", {x}r)' if keeps_past else f"Identity({x}r)"
    return f"""{x}all = {joined} {x}length = Shape<start=2, end=3>({x}all)
        {x}to = Concat<axis=0>(batch, minus, i2, {x}length, i8) {x}open = Equal({x}to, minus)
        {x}sizes = Where({x}open, i1, {x}to) {x}5 = Unsqueeze({x}all, i2)
        {x}wide = Expand({x}5, {x}sizes) {x}flat = Concat<axis=0>(batch, i4, {x}length, i8)
        {x}rep = Reshape({x}wide, {x}flat)"""


def _spelled_step(keeps_past=True):
    start = 'Shape<start=2, end=3>("past.k")' if keeps_past else "Identity(i0)"
    return f"""{_PROJECT} batch = Shape<end=1>(ids) tokens = Shape<start=1>(ids) start = {start}
        stop = Add(start, tokens) first = Squeeze(start) end = Squeeze(stop)
        places = Range(first, end, one) keys = Range(zero, end, one)
        cosines = Gather(cos, places) sines = Gather(sin, places)
        lead = Shape(ids) by_heads = Concat<axis=0>(lead, minus, i8)
        {_heads("q", True)} {_heads("k", True)} {_heads("v", False)}
        {_repeated("k", keeps_past)} {_repeated("v", keeps_past)}
        rows = Unsqueeze(places, i1) earlier = LessOrEqual(keys, rows)
        real = Cast<to=9>(mask) real4 = Unsqueeze(real, middle) seen = And(earlier, real4)
        addend = Where(seen, nothing, lowest) turned = Transpose<perm=[0,1,3,2]>(krep)
        products = MatMul(qr, turned) scaled = Mul(products, scale) scores = Add(scaled, addend)
        weights = Softmax(scores) mix = MatMul(weights, vrep) side = Transpose<perm=[0,2,1,3]>(mix)
        flat = Concat<axis=0>(lead, minus) mixed = Reshape(side, flat) {_PREDICT}"""


_SPELLED_CONSTANTS = {
    **WEIGHTS,
    **_NUMBERS,
    "cos": np.tile(COS, 2),
    "sin": np.tile(SIN, 2),
    "zero": np.array(0),
    "one": np.array(1),
    "middle": np.array([1, 2]),
    "nothing": np.float32(0),
    "lowest": np.finfo(np.float32).min,
    "scale": np.float32(SIZE**-0.5),
}


def spelled():
    """As PyTorch's exporter writes it."""
    return model(
        f"""({_INPUTS}) => {_RESULTS} {{ {_spelled_step()}
        "present.k" = Identity(kall) "present.v" = Identity(vall) }}""",
        **_SPELLED_CONSTANTS,
    )


def merged():
    """As Optimum joins the decoder for a prompt and the one for later tokens."""

    def branch(name, keeps_past):
        step = _spelled_step(keeps_past).replace("logits", "scored")
        return f"{name} = {name} () => (scored, kall, vall) {{ {step} }}"

    return model(
        f"""({_INPUTS}, bool[1] use_cache_branch) => {_RESULTS} {{
        logits, "present.k", "present.v" = If(use_cache_branch)
            <{branch("then_branch", True)}, {branch("else_branch", False)}> }}""",
        **_SPELLED_CONSTANTS,
    )
