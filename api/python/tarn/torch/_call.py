"""Presents a call of a module as a model file has it: named tensors in, named tensors out.

Tensors may lie anywhere in tuples, lists, dicts and dataclasses, and are named by the way there.
All other arguments are constants.
"""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

Tensors = dict[str, torch.Tensor]
_Path = tuple[str, ...]


def _children(value: Any) -> dict[Any, Any] | None:
    """What a container holds, by key, field or position. None for anything else."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple | list):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _leaves(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    children = _children(value)
    if children is None:
        yield path, value
    else:
        for key, child in children.items():
            yield from _leaves(child, (*path, str(key)))


def _with_tensors(value: Any, take: Callable[[], torch.Tensor]) -> Any:
    """A copy of `value` with other tensors, taken in the order of `_leaves`."""
    if isinstance(value, torch.Tensor):
        return take()
    if not (children := _children(value)):
        return value
    children = {key: _with_tensors(child, take) for key, child in children.items()}
    if isinstance(value, tuple | list):
        return getattr(value, "_make", type(value))(children.values())
    result = copy.copy(value)
    for key, child in children.items():
        if isinstance(value, Mapping):
            result[key] = child
        else:
            object.__setattr__(result, key, child)  # The dataclass may be frozen.
    return result


def _choose_names(
    kind: str, given: Sequence[str] | None, defaults: list[str], taken: Sequence[str] = ()
) -> list[str]:
    if given is None:
        names: list[str] = []
        for name in defaults:
            while not name or name in names or name in taken:
                name += f"_{kind}"
            names.append(name)
        return names
    names = [given] if isinstance(given, str) else list(given)
    if len(names) != len(defaults):
        raise ValueError(
            f"{kind}_names has {len(names)} names for {len(defaults)} tensors: {defaults}"
        )
    for name in names:
        if not isinstance(name, str) or not name:
            raise ValueError(f"{kind}_names must hold text that is not empty, not {name!r}")
        if names.count(name) > 1 or name in taken:
            raise ValueError(f"{kind}_names: {name!r} would name two tensors")
    return names


@contextmanager
def in_eval_mode(module: torch.nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        yield
    finally:
        # train() may be overridden to undo what eval() did, but it gives all parts one mode.
        module.train(modes[0][1])
        for part, training in modes:
            part.training = training


@contextmanager
def state_kept(module: torch.nn.Module) -> Iterator[None]:
    """Undoes what forward() does to attributes, buffers and the random generator."""
    tables = [table for part in module.modules() for table in (vars(part), part._buffers)]
    entries = [dict(table) for table in tables]
    buffers = [(buffer, buffer.clone()) for buffer in module.buffers()]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for table, saved in zip(tables, entries, strict=True):
            table.clear()
            table.update(saved)
        for buffer, saved in buffers:
            if not torch.equal(buffer, saved):
                buffer.data = saved


class Call:
    """A module with example arguments, to be called again with other tensors in their places."""

    def __init__(
        self,
        module: torch.nn.Module,
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any],
        input_names: Sequence[str] | None,
    ) -> None:
        self.module = module
        signature = inspect.signature(module.forward)
        try:
            self._arguments = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"the example does not fit forward{signature}: {error}") from None
        tensors = []
        for name, value in self._arguments.arguments.items():
            is_kwargs = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            for path, leaf in _leaves(value, () if is_kwargs else (name,)):
                if isinstance(leaf, torch.Tensor):
                    tensors.append(("_".join(path), leaf.detach()))
        if not tensors:
            raise ValueError("the example holds no tensor, so the model would have no input")
        names = _choose_names("input", input_names, [name for name, _ in tensors])
        self.example: Tensors = dict(zip(names, (leaf for _, leaf in tensors), strict=True))

    def __call__(self, tensors: Sequence[torch.Tensor]) -> list[tuple[str, torch.Tensor]]:
        """Returns the outputs, each with its default name."""
        arguments = _with_tensors(self._arguments.arguments, iter(tensors).__next__)
        bound = inspect.BoundArguments(self._arguments.signature, arguments)
        result = self.module(*bound.args, **bound.kwargs)
        has_keys = any(not isinstance(key, int) for key in _children(result) or ())
        outputs = []
        for path, leaf in _leaves(result, () if has_keys else ("output",)):
            if isinstance(leaf, torch.Tensor):
                outputs.append(("_".join(path), leaf))
            elif leaf is not None:
                raise TypeError(
                    f'the output "{"_".join(path)}" is of type {type(leaf).__name__}; '
                    "a model can return only tensors"
                )
        if not outputs:
            raise ValueError("the module returns no tensor")
        return outputs

    def answer(self, inputs: Tensors, output_names: Sequence[str] | None) -> Tensors:
        """Runs the module, without a trace of it on the module or on `inputs`."""
        with state_kept(self.module), torch.no_grad():
            outputs = self([tensor.clone() for tensor in inputs.values()])
            # An output may be a buffer, which is about to be restored.
            tensors = [tensor.detach().clone() for _, tensor in outputs]
        names = _choose_names("output", output_names, [name for name, _ in outputs], list(inputs))
        return dict(zip(names, tensors, strict=True))
