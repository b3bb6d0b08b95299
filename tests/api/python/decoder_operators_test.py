"""ONNX Runtime's attention operators, and weights in blocks, against float64."""

import numpy as np
import onnx
import pytest
import tarn
from decoder_parts import attend, hide, join, microsoft, rotate, split, tables
from small_models import model, random

SEEDS = range(24)


def node(op, inputs, outputs=1, constants=(), **attributes):
    """A model of one of Microsoft's operators, and the inputs that are not constant."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    given = {name: x for name, x in zip(names, inputs, strict=True) if name}
    proto = microsoft("() => () {}", **{f"x{i}": given.pop(f"x{i}") for i in constants if names[i]})
    results = [f"y{i}" for i in range(outputs)]
    proto.graph.node.append(
        onnx.helper.make_node(op, names, results, domain="com.microsoft", **attributes)
    )
    for name, x in given.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        proto.graph.input.append(onnx.helper.make_tensor_value_info(name, element, x.shape))
    proto.graph.output.extend(onnx.helper.make_tensor_value_info(y, 1, None) for y in results)
    return proto, given


def group_query_attention(rng):
    batch, key_heads, group = rng.integers(1, 4, 3)
    heads, size = key_heads * group, 16 * rng.integers(1, 4)
    past, tokens = [(0, 37), (140, 1), (5, 1), (9, 30)][rng.integers(4)]
    batch = 1 if past and tokens > 1 else batch
    total = past + tokens
    q, k, v = (
        random(batch, tokens, n * size, seed=i) for i, n in enumerate((heads, key_heads, key_heads))
    )
    caches = [random(batch, key_heads, past, size, seed=i) for i in (4, 5)]
    window, softcap, turns, interleaved = (
        rng.choice([-1, 4]),
        rng.choice([0, 2.0]),
        *rng.integers(2, size=2),
    )
    cos, sin = tables(rng.choice([8, size // 2]), total)
    packed = [np.concatenate([q, k, v], -1), None, None] if rng.integers(2) else [q, k, v]
    lengths = [np.full(batch, total - 1, np.int32), np.array(total, np.int32)]
    case = node(
        "GroupQueryAttention",
        [*packed, *caches, *lengths, *[cos, sin] * turns],
        3,
        num_heads=heads,
        kv_num_heads=key_heads,
        local_window_size=window,
        softcap=softcap,
        do_rotary=turns,
        rotary_interleaved=interleaved,
    )
    q, k, v = split(q, heads), split(k, key_heads), split(v, key_heads)
    if turns:
        q, k = (rotate(x, cos[None, past:], sin[None, past:], interleaved) for x in (q, k))
    k, v = (np.concatenate(pair, 2) for pair in zip(caches, (k, v), strict=True))
    back = np.arange(past, total)[:, None] - np.arange(total)
    visible = (back >= 0) & (back < (window if window > 0 else total))
    return *case, [join(attend(q, k, v, hide(visible), softcap=softcap)), k, v]


def multi_head_attention(rng):
    batch, heads, tokens = rng.integers(1, 4), rng.integers(1, 4), rng.choice([1, 19])
    past, causal = rng.choice([0, 6]), rng.integers(2)
    total = past + tokens
    q, k, v = (random(batch, tokens, heads * 8, seed=i) for i in range(3))
    caches = [random(batch, heads, past, 8, seed=i) for i in (4, 5)]
    bias = random(3 * heads * 8, seed=6) if rng.integers(2) else None
    addend = random(1, heads, tokens, total, seed=7) if rng.integers(2) else None
    mask = np.int32(rng.integers(2, size=(batch, total)) | (np.arange(total) == 0))
    mask = mask if rng.integers(2) else None
    case = node(
        "MultiHeadAttention",
        [q, k, v, bias, mask, addend, *(caches if past else ())],
        3 if past else 1,
        num_heads=heads,
        unidirectional=causal,
    )
    biases = np.zeros(3) if bias is None else bias.reshape(3, -1)
    q, k, v = (split(x + b, heads) for x, b in zip((q, k, v), biases, strict=True))
    k, v = (np.concatenate(pair, 2) for pair in zip(caches, (k, v), strict=True))
    visible = np.tri(tokens, total, past if causal else total, dtype=bool)
    visible = visible if mask is None else visible & (mask[:, None, None] != 0)
    y = attend(q, k, v, hide(visible) + (0 if addend is None else addend))
    return *case, [join(y), *((k, v) if past else ())]


def rotary_embedding(rng):
    x, interleaved, pairs = random(2, 3, 5, 12), rng.integers(2), rng.choice([4, 6])
    cos, sin = tables(pairs, 40)
    given = rng.integers(30, size=(2, 5) if rng.integers(2) else 1)
    places = given if given.ndim == 2 else given + np.arange(5)[None]
    y = rotate(x, cos[places], sin[places], interleaved)
    x, y = (join(x), join(y)) if rng.integers(2) else (x, y)
    part = {"num_heads": 3, "rotary_embedding_dim": 8} if pairs == 4 else {}
    return *node("RotaryEmbedding", [x, given, cos, sin], interleaved=interleaved, **part), [y]


def pack(codes, bits):
    """Along the last axis, which is padded to whole bytes."""
    padded = np.pad(codes, [(0, 0)] * (codes.ndim - 1) + [(0, -codes.shape[-1] % (8 // bits))])
    grouped = padded.reshape(*codes.shape[:-1], -1, 8 // bits)
    return (grouped << np.arange(0, 8, bits)).sum(-1).astype(np.uint8)


def blocks(rng, rows, depth, bits, size):
    """Codes, scales, zero points or None, and what they stand for."""
    count = -(-depth // size)
    codes = rng.integers(1 << bits, size=(rows, count, size))
    scales = np.float32(rng.uniform(-1, 1, (rows, count)) / (1 << bits))
    zeros = rng.integers(1 << bits, size=scales.shape) if rng.integers(2) else None
    centred = codes - (1 << (bits - 1) if zeros is None else zeros[..., None])
    weights = (centred * scales[..., None].astype(np.float64)).reshape(rows, -1)[:, :depth]
    return codes, scales, None if zeros is None else pack(zeros, bits), weights


def matmul_nbits(rng):
    depth, columns = rng.choice([40, 256, 300]), rng.choice([5, 64, 150])
    bits, size = rng.choice([2, 4, 4, 8]), rng.choice([16, 32, 128])
    codes, scales, zeros, weights = blocks(rng, columns, depth, bits, size)
    x = random(1, rng.choice([1, 2, 23]), depth)
    bias = random(columns) if rng.integers(2) else None
    inputs = [x, pack(codes, bits), scales, zeros, None, bias]
    case = node(
        "MatMulNBits", inputs, 1, (1, 2, 3, 5), K=depth, N=columns, bits=bits, block_size=size
    )
    return *case, [x @ weights.T + (0 if bias is None else bias)]


def gather_block_quantized(rng):
    rows, bits, size = rng.choice([7, 100]), rng.choice([4, 8]), rng.choice([16, 32])
    codes, scales, zeros, table = blocks(rng, rows, 64, bits, size)
    indices = rng.integers(-rows, rows, (2, 3))
    inputs = [pack(codes.reshape(rows, -1), bits), indices, scales, zeros]
    return *node("GatherBlockQuantized", inputs, 1, (0, 2, 3), bits=bits, block_size=size), [
        table[indices]
    ]


def blocked_int4(rng):
    depth, columns, size, is_signed = (
        72,
        rng.choice([3, 81]),
        rng.choice([16, 32, 12]),
        rng.integers(2),
    )
    element = onnx.TensorProto.INT4 if is_signed else onnx.TensorProto.UINT4
    four_bits = onnx.helper.tensor_dtype_to_np_dtype(element)
    scales = random(-(-depth // size), columns) / 16
    codes, zeros = (
        rng.integers(16, size=s) - 8 * is_signed for s in ((depth, columns), scales.shape)
    )
    x = random(rng.choice([1, 9]), depth)
    proto = model(
        f"""(float[n, {depth}] x) => (float[n, {columns}] y) {{
        w = DequantizeLinear<axis=0, block_size={size}>(codes, scales, zeros)
        y = MatMul(x, w) }}""",
        codes=codes.astype(four_bits),
        scales=scales,
        zeros=zeros.astype(four_bits),
    )
    block = np.arange(depth) // size
    return proto, {"x": x}, [x @ ((codes - zeros[block]) * scales[block].astype(np.float64))]


CASES = [
    group_query_attention,
    multi_head_attention,
    rotary_embedding,
    matmul_nbits,
    gather_block_quantized,
    blocked_int4,
]


@pytest.mark.parametrize("make", CASES)
def test_agrees_with_float64(make, tmp_path):
    for seed in SEEDS:
        proto, inputs, expected = make(np.random.default_rng(seed))
        tarn.convert(proto, tmp_path / f"{seed}.tarn", pack=make is not blocked_int4)
        for source in (proto, tmp_path / f"{seed}.tarn"):
            outputs = tarn.Session(source).run(inputs).values()
            for actual, wanted in zip(outputs, expected, strict=True):
                np.testing.assert_allclose(actual, wanted, atol=5e-5, err_msg=f"seed {seed}")


@pytest.mark.parametrize(("weights", "bits"), [("f16", 16), ("int8", 8), ("int4", 4)])
def test_converted_weights_are_small_and_near(weights, bits, tmp_path):
    table, ids = random(400, 256), np.arange(0, 400, 40)
    proto = model(
        """(int64[n] ids) => (float[n, 256] x, float[n, 400] y)
        { x = Gather(table, ids) w = Transpose(table) y = MatMul(x, w) }""",
        table=table,
    )
    path = tmp_path / "narrow.tarn"
    tarn.convert(proto, path, weights=weights)
    assert path.stat().st_size < table.size * (bits + 1.5) / 8 + 8192
    session = tarn.Session(path)
    rounded = session.run({"ids": np.arange(400)})["x"].astype(np.float64)
    assert np.abs(rounded - table).max() <= np.abs(table).max() * 2.0 ** (1 - min(bits, 12))
    np.testing.assert_allclose(session.run({"ids": ids})["y"], rounded[ids] @ rounded.T, atol=1e-3)


def test_converting_spares_angles_and_masks(tmp_path):
    cos, sin = tables(32, 200)
    mask = np.where(random(200, 64) > 0, random(200, 64), np.finfo(np.float32).min)
    proto = model(
        """(int64[n] at, int64[n] row) => (float[n, 32] c, float[n, 32] s, float[n, 64] m)
        { c = Gather(cos, at) s = Gather(sin, at) m = Gather(mask, row) }""",
        cos=cos,
        sin=sin,
        mask=mask,
    )
    tarn.convert(proto, tmp_path / "narrow.tarn", weights="int4")
    rows = np.arange(200)
    outputs = tarn.Session(tmp_path / "narrow.tarn").run({"at": rows, "row": rows})
    for actual, expected in zip(outputs.values(), (cos, sin, mask), strict=True):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("name", ["t", "tt", "ttt", "tttt"])
def test_a_table_is_looked_up_at_any_offset_of_a_file(name, tmp_path):
    table = random(1200, 256)
    text = f"""(int64[n] ids, float[256] x) => (float[n, 256] rows, float[1200, 256] sums)
        {{ rows = Gather({name}, ids) sums = Add({name}, x) }}"""
    onnx.save(model(text, **{name: table}), tmp_path / "table.onnx")
    ids, x = np.array([1199, 0, 7]), random(256)
    outputs = tarn.Session(tmp_path / "table.onnx").run({"ids": ids, "x": x})
    np.testing.assert_array_equal(outputs["rows"], table[ids])
    np.testing.assert_array_equal(outputs["sums"], table + x)


def test_a_mask_of_another_batch_widens_the_scores():
    proto = model(
        """(float[b, 2, 6, 8] q, float[n, 1, 6, 6] mask) => (float[m, 2, 6, 8] y) {
        k = Transpose<perm=[0, 1, 3, 2]>(q) s = MatMul(q, k) u = Add(s, mask)
        p = Softmax<axis=-1>(u) y = MatMul(p, q) }"""
    )
    q, mask = random(1, 2, 6, 8), random(3, 1, 6, 6)
    actual = tarn.Session(proto).run({"q": q, "mask": mask})["y"]
    np.testing.assert_allclose(actual, attend(q, q, q, mask, scale=1), atol=1e-5)


def test_angles_for_more_features_than_turn_are_refused():
    proto = microsoft(
        """(float[1, 1, 3, 8] x, int64[1, 3] at) => (float[1, 1, 3, 8] y)
        { y = com.microsoft.RotaryEmbedding<rotary_embedding_dim=4, num_heads=1>(x, at, c, c) }""",
        c=random(8, 4),
    )
    with pytest.raises(tarn.Error, match="cos_cache"):
        tarn.Session(proto)


def test_a_vocabulary_keeps_eight_bits(tmp_path):
    table = random(600, 64)
    proto = model(
        """(int64[n] ids) => (float[n, 64] x, float[n, 600] y)
        { x = Gather(table, ids) y = MatMul(x, head) }""",
        table=table,
        head=table.T.copy(),
    )
    path = tmp_path / "narrow.tarn"
    tarn.convert(proto, path, weights="int4")
    assert path.stat().st_size < 1.5 * table.size
    rounded = tarn.Session(path).run({"ids": np.arange(600)})["x"]
    assert np.abs(rounded - table).max() <= np.abs(table).max() / 128


@pytest.mark.parametrize(
    "casts, expected",
    [
        ("c = Cast<to=10>(s) d = Sub(c, x) y = Cast<to=1>(d)", 1),
        ("c = Cast<to=1>(s) w = Cast<to=1>(x) y = Sub(c, w)", 1),
        ("w = Cast<to=1>(s) c = Cast<to=10>(w) d = Sub(c, x) y = Cast<to=1>(d)", 0),
    ],
)
def test_only_a_narrowing_cast_rounds_a_sum_of_halves(casts, expected):
    proto = model(f"(float16[1] x, float16[1] z) => (float[1] y) {{ s = Add(x, z) {casts} }}")
    outputs = tarn.Session(proto).run({"x": np.float16([2048]), "z": np.float16([1])})
    assert outputs["y"].tolist() == [expected]
