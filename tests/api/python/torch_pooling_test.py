"""Every pool of PyTorch's, in every spelling. An export takes seconds, so each holds many."""

import itertools
import random
import re

# This comes first, since it skips the file where PyTorch is not installed.
from torch_support import FORMATS, ExportTest, operators, run_onnxruntime

# isort: split
import onnx
import tarn
import torch
from torch import nn
from torch.nn import functional as F

aten = torch.ops.aten
POOLS = sorted(name for name in dir(nn) if re.search("pool.*[123]d$", name, re.IGNORECASE))
OPEN_IMAGE = {"x": {0: "batch", 2: "height", 3: "width"}}

# Arguments for each family of modules, by rank.
FAMILIES = {
    "MaxPool": lambda rank: [
        {"kernel_size": 2},
        {"kernel_size": 3, "stride": 2, "padding": 1, "dilation": 2, "return_indices": True},
        {"kernel_size": 2, "padding": 1, "ceil_mode": True},
    ],
    "AvgPool": lambda rank: [
        {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        {"kernel_size": 3, "stride": 1, "padding": 1, "count_include_pad": False},
        {"kernel_size": 2} | ({"divisor_override": 3} if rank > 1 else {}),
    ],
    "AdaptiveMaxPool": lambda rank: [
        {"output_size": 1},
        {"output_size": (4, None, 11)[:rank], "return_indices": True},
    ],
    "AdaptiveAvgPool": lambda rank: [{"output_size": 1}, {"output_size": (4, None, 11)[:rank]}],
    "LPPool": lambda rank: [
        {"norm_type": 2, "kernel_size": 3, "stride": 2, "ceil_mode": True},
        {"norm_type": 3, "kernel_size": 2},  # NaN where the sum is negative.
    ],
}


def flatten(outputs):
    """Gives the indices of a pool a name of their own."""
    flat = {}
    for name, value in outputs.items():
        if isinstance(value, tuple):
            flat[name], flat[f"{name}_indices"] = value
        else:
            flat[name] = value
    return flat


def with_ties(*shape):
    return torch.randint(-4, 5, shape).float()


class ModulesTest(ExportTest):
    def test_every_module_of_torch_nn(self):
        names = [name for name in POOLS if not name.startswith("Fractional")]
        self.assertGreaterEqual(len(names), 18)

        def pools(**inputs):
            outputs = {}
            for name, has_batch in itertools.product(names, (True, False)):
                family, rank = name[:-2], int(name[-2])
                x = inputs[f"x{rank}"] if has_batch else inputs[f"lone{rank}"]
                if family == "MaxUnpool":
                    y, indices = getattr(nn, f"MaxPool{rank}d")(3, 2, 1, return_indices=True)(x)
                    results = [getattr(nn, name)(3, 2, 1)(y, indices, x.shape[-rank:])]
                    y, indices = getattr(nn, f"MaxPool{rank}d")(2, return_indices=True)(x)
                    results.append(getattr(nn, name)(2)(y, indices))
                else:  # A family that FAMILIES lacks fails here.
                    results = [getattr(nn, name)(**case)(x) for case in FAMILIES[family](rank)]
                outputs |= {f"{name}_{has_batch}_{i}": y for i, y in enumerate(results)}
            return flatten(outputs)

        def inputs():
            sizes = {rank: (7, 6, 8)[:rank] for rank in (1, 2, 3)}
            return {f"x{rank}": with_ties(2, 3, *size) for rank, size in sizes.items()} | {
                f"lone{rank}": with_ties(3, *size) for rank, size in sizes.items()
            }

        for suffix in FORMATS:
            with self.subTest(suffix):
                path, fresh = self.export(pools, inputs(), suffix), inputs()
                self.assert_agrees(path, fresh, pools(**fresh))

    def test_fractional_pools_are_refused_by_name(self):
        for name in (name for name in POOLS if name.startswith("Fractional")):
            x = torch.randn(2, 2, *[6] * int(name[-2]))
            for open_dims in (None, {"input": {0: "batch"}}):
                with self.subTest(name), self.assertRaisesRegex(tarn.Error, f"{name}.*at random"):
                    module = getattr(nn, name)(2, output_size=3)
                    tarn.torch.export(module, x, self.folder / "m.onnx", open_dims=open_dims)
        self.assertEqual(list(self.folder.iterdir()), [])


class SpellingsTest(ExportTest):
    @staticmethod
    def pools(x):
        row = x[:, :, 0]
        return flatten(
            {
                "f_keywords": F.avg_pool2d(input=x, kernel_size=(2, 3), divisor_override=-5),
                "f_max": F.max_pool2d(x, kernel_size=3, stride=None, return_indices=True),
                "f_with_indices": F.max_pool2d_with_indices(x, 2, ceil_mode=True),
                "f_adaptive": F.adaptive_max_pool2d(input=x, output_size=(None, 3)),
                "f_area": F.interpolate(x, size=(4, 5), mode="area"),
                "f_lp_infinity": F.lp_pool2d(x, float("inf"), 2),
                "f_response_norm": F.local_response_norm(x, 2),
                "torch_max": torch.max_pool2d(x, [3], [], [1], ceil_mode=True),
                "torch_max_row": torch.max_pool1d_with_indices(row, 2, dilation=2),
                "torch_average_row": torch.avg_pool1d(row, 3, 2, 1, True, False),
                "torch_adaptive_row": torch.adaptive_avg_pool1d(row, output_size=4),
                "torch_private": torch._adaptive_avg_pool2d(x, (3, 4)),
                "aten_packet": aten.avg_pool2d(x, [2, 2], [1, 2], divisor_override=7),
                "aten_overload": aten.adaptive_max_pool2d.default(x, [5, 4]),
                "aten_keywords": aten.max_pool2d_with_indices(self=x, kernel_size=[2, 3]),
                "aten_unpool": aten.max_unpool2d(*F.max_pool2d_with_indices(x, 2), x.shape[2:]),
            }
        )

    def test_with_fixed_sizes(self):
        x = torch.randn(2, 3, 7, 9)
        self.assert_agrees(self.export(self.pools, {"x": x}), {"x": x}, self.pools(x))

    def test_with_open_sizes(self):
        path = self.export(self.pools, {"x": torch.randn(2, 3, 7, 9)}, open_dims=OPEN_IMAGE)
        x = torch.randn(1, 3, 12, 8)
        self.assert_agrees(path, {"x": x}, self.pools(x))


class OpenSizesTest(ExportTest):
    def test_pools_leave_sizes_open(self):
        def pools(x, guide):
            # Whether the last window counts depends on the size, and so does the shape read here.
            ceiled = F.max_pool2d(x, 2, 2, 1, ceil_mode=True)
            y, indices = F.max_pool2d(x, 2, return_indices=True)
            return flatten(
                {
                    "divides_at_first": F.adaptive_avg_pool2d(x, (4, 3)),
                    "kept": F.adaptive_max_pool2d(x, (None, 2), return_indices=True),
                    "as_guide": F.adaptive_avg_pool2d(x, guide.shape[2:]),
                    "max_as_guide": F.adaptive_max_pool2d(x, guide.shape[2:], True),
                    "row_as_guide": F.adaptive_avg_pool1d(x[:, :, 0], guide.shape[3]),
                    "volume": F.adaptive_max_pool3d(x, (2, guide.shape[2], x.shape[3] // 2)),
                    "area": F.interpolate(x[:, :, 0], size=guide.shape[3], mode="area"),
                    "whole_plane": F.avg_pool2d(x, x.shape[2:]),
                    "whole_rows": F.max_pool2d(x, (1, x.shape[3]), return_indices=True),
                    "ceiled": ceiled.reshape(-1, ceiled.shape[2] * ceiled.shape[3]),
                    "unpooled": F.max_unpool2d(y, indices, 2, output_size=x.shape),
                }
            )

        def inputs(batch, *sizes):
            return {"x": with_ties(batch, 3, *sizes[:2]), "guide": torch.ones(1, 1, *sizes[2:])}

        open_dims = OPEN_IMAGE | {"guide": {2: "rows", 3: "columns"}}
        path = self.export(pools, inputs(1, 8, 9, 4, 3), ".tarn", open_dims=open_dims)
        for sizes in ((3, 7, 10, 5, 13), (1, 2, 2, 1, 1), (2, 11, 5, 11, 2)):
            with self.subTest(sizes):
                x = inputs(*sizes)
                self.assert_agrees(path, x, pools(**x))

    def test_a_window_that_follows_the_size_is_refused(self):
        for option, pool in {
            "kernel_shape": lambda x: F.avg_pool2d(x, (x.shape[2], 2)),
            "strides": lambda x: F.max_pool2d(x, 2, x.shape[2] // 4),
        }.items():
            with self.assertRaisesRegex(tarn.Error, f"its {option} from an open dimension"):
                self.export(pool, {"x": torch.randn(2, 3, 8, 8)}, open_dims=OPEN_IMAGE)


class ValuesTest(ExportTest):
    def test_nan_and_infinities(self):
        def pools(x):
            return flatten(
                {
                    "max": F.max_pool2d(x, 2),
                    "located": F.max_pool2d(x, 3, 2, 1, return_indices=True),
                    "adaptive": F.adaptive_max_pool2d(x, 4, return_indices=True),
                    "average": F.adaptive_avg_pool2d(x, 4),
                    "global": F.adaptive_avg_pool2d(x, 1),
                }
            )

        x = with_ties(2, 3, 7, 9)
        x[0, 0, 2, 2:4], x[0, 1], x[1, 0, 3, 3] = torch.nan, -torch.inf, torch.inf
        self.assert_agrees(self.export(pools, {"x": x}), {"x": x}, pools(x))

    def test_types(self):
        def pools(**inputs):
            outputs = {}
            for name, x in inputs.items():
                outputs[f"{name}_max"] = F.max_pool2d(x, 2)
                outputs[f"{name}_located"] = F.max_pool2d(x, 3, 2, 1, return_indices=True)
                if x.is_floating_point():
                    outputs[f"{name}_average"] = F.avg_pool2d(x, 2, divisor_override=8)
                    outputs[f"{name}_back"] = F.max_unpool2d(*outputs[f"{name}_located"], 3, 2, 1)
            return flatten(outputs)

        names = ("float16", "float64", "int8", "uint8", "int16", "int32")
        inputs = {name: with_ties(1, 2, 5, 7).abs().to(getattr(torch, name)) for name in names}
        inputs["int32"] += 2**30  # Past what f32 tells apart.
        self.assert_agrees(self.export(pools, inputs), inputs, pools(**inputs))

    def test_bfloat16(self):
        def pools(x):
            return {"max": F.max_pool2d(x, 2), "average": F.adaptive_avg_pool2d(x, (2, 1))}

        x = with_ties(1, 2, 4, 4).bfloat16()
        expected = {name: y.float() for name, y in pools(x).items()}
        self.assert_agrees(self.export(pools, {"x": x}), {"x": x}, expected)

    def test_int64_is_refused(self):
        with self.assertRaisesRegex(tarn.Error, "no pools of int64"):
            self.export(lambda x: F.avg_pool2d(x, 2), {"x": torch.ones(1, 1, 4, 4).long()})


class PlainOnnxTest(ExportTest):
    def test_what_onnx_can_say_runs_elsewhere(self):
        def pools(x):
            return {
                "max": F.max_pool2d(x, 3, 2, 1, dilation=2),
                "max_ceil": F.max_pool2d(x, 3, 2, ceil_mode=True),
                "unread_indices": F.max_pool2d(x, 2, return_indices=True)[0],
                "average": F.avg_pool2d(x, 3, 2, 1),
                "average_ceil": F.avg_pool2d(x, 3, 2, ceil_mode=True),
                "excluding_ceil": F.avg_pool2d(x, 3, 2, 1, True, count_include_pad=False),
                "divides": F.adaptive_avg_pool2d(x, (4, None)),
                "overlaps_evenly": F.adaptive_max_pool2d(x, (7, 5)),
                "global_average": F.adaptive_avg_pool2d(x, 1),
                "global_max": F.adaptive_max_pool1d(x[:, :, 0], 1),
                "lp": F.lp_pool2d(x, 2, 2),
                "unpooled": F.max_unpool2d(x[..., :1, :1], (x[..., :1, :1] > 0).long(), 2),
            }

        x = torch.randn(2, 3, 8, 10)
        path = self.export(pools, {"x": x}, open_dims={"x": {0: "batch"}})
        onnx.checker.check_model(path, full_check=True)
        self.assertEqual([opset.domain for opset in onnx.load(path).opset_import], [""])
        self.assert_agrees(path, {"x": x}, pools(x), run_onnxruntime)

    def test_what_it_cannot_is_one_tarn_node(self):
        def pools(x):
            return {
                "dropped_window": F.max_pool2d(x, (2, 3), 2, (1, 0), ceil_mode=True),
                "overhang": F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
                "divisor": F.avg_pool2d(x, 2, divisor_override=3),
                "no_batch": F.max_pool1d(x[0, 0], 2),
                "uneven": F.adaptive_avg_pool2d(x, 3),
            }

        x = torch.randn(2, 3, 7, 8)
        found = operators(self.export(pools, {"x": x}))
        self.assertEqual(
            [found[name] for name in pools(x)],
            ["ai.tarn.Pooling"] * 4 + ["ai.tarn.AdaptivePooling"],
        )

    def test_seeded_pools_at_every_length(self):
        """Also holds each plain node to ONNX's own shape inference, which drops no window."""
        choose = random.Random(1)
        cases = []
        for _ in range(60):
            window = choose.randint(1, 4)
            options = (window, choose.randint(1, 4), choose.randint(0, window // 2))
            ceil_mode = choose.random() < 0.8
            if choose.random() < 0.5:
                cases.append((F.max_pool1d, (*options, choose.randint(1, 2), ceil_mode)))
            else:
                cases.append((F.avg_pool1d, (*options, ceil_mode, choose.random() < 0.5)))

        def pools(x):
            return {f"y{i}": pool(x, *options) for i, (pool, options) in enumerate(cases)}

        path = self.export(pools, {"x": torch.randn(1, 2, 9)}, open_dims={"x": {2: "length"}})
        self.assertLessEqual(
            {"MaxPool", "AveragePool", "ai.tarn.Pooling"}, {*operators(path).values()}
        )
        model = onnx.load(path)
        for length in range(7, 13):
            x = torch.randn(1, 2, length)
            expected = pools(x)
            self.assert_agrees(path, {"x": x}, expected)
            for node in (node for node in model.graph.node if node.op_type.endswith("Pool")):
                x_type = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, x.shape)
                schema = onnx.defs.get_schema(node.op_type, 20)
                inferred = onnx.shape_inference.infer_node_outputs(schema, node, {"x": x_type})
                size = inferred[node.output[0]].tensor_type.shape.dim[2].dim_value
                self.assertEqual(size, expected[node.output[0]].shape[2], node)
