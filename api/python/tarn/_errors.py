"""The exceptions, and how the engine's statuses become them."""

import json
import re
from errno import ENOENT


class Error(Exception):
    """Tarn refuses a model, an input or an option. The message says where and why."""


class ModelWarning(UserWarning):
    """Something is odd about a model, but it can run."""


class NotFoundError(Error, FileNotFoundError):
    errno = ENOENT


class OutOfMemoryError(Error, MemoryError):
    pass


def from_status(code: str, message: str) -> Error:
    """Called by the native module, with the name of an absl::StatusCode."""
    if limit := re.search(r"\(the limit (max_\w+)\)", message):
        kind = OutOfMemoryError if limit[1] == "max_plan_bytes" else Error
        return kind(f'{message}; raise it with limits={{"{limit[1]}": N}}')
    if code == "RESOURCE_EXHAUSTED" and "out of memory" in message:
        return OutOfMemoryError(message)
    if code == "NOT_FOUND" or message.endswith("No such file or directory"):
        return NotFoundError(message)
    return Error(message)


def within(context: str, error: Error) -> Error:
    """The same error, with its place in front."""
    return type(error)(f"{context}: {error}") if context else error


def quote(name: object) -> str:
    """A name in quotes, with whatever a terminal might act on escaped."""
    if not isinstance(name, str):
        return repr(name)
    return json.dumps(name, ensure_ascii=not name.isprintable())
