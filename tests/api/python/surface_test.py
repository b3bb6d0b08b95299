"""A line of public_names.txt is a promise: it may gain optional parameters, but never goes."""

import ast
import inspect
from pathlib import Path

import tarn
from small_models import HERE, identity


def parameters(function):
    """As in its signature, without the types."""
    given = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in given]))


def describe(name, value):
    is_exception = isinstance(value, type) and issubclass(value, Exception)
    yield name + (parameters(value) if callable(value) and not is_exception else "")
    if isinstance(value, type):
        for member in sorted(vars(value)):
            if not member.startswith("_"):
                yield from describe(f"{name}.{member}", getattr(value, member))


def describe_torch():
    """From the source, so that this needs no PyTorch."""
    folder = Path(tarn.__file__).with_name("torch")
    assert '__all__ = ["export"]' in (folder / "__init__.py").read_text()
    for node in ast.parse((folder / "_export.py").read_text()).body:
        if isinstance(node, ast.FunctionDef) and node.name == "export":
            for parameter in node.args.args + node.args.kwonlyargs:
                parameter.annotation = None
            yield f"tarn.torch.export({ast.unparse(node.args)})"


def test_public_names():
    lines = [
        line
        for module in (tarn, tarn.backend, tarn.pooling)
        for name in module.__all__
        for line in describe(f"{module.__name__}.{name}", getattr(module, name))
    ]
    assert [*lines, *describe_torch()] == (HERE / "public_names.txt").read_text().splitlines()


def test_a_session_keeps_its_state_private():
    assert [name for name in vars(tarn.Session(identity())) if not name.startswith("_")] == []
