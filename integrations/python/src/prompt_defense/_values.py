"""Turns Python values into what the extension module takes."""

import dataclasses
import inspect
import json
import os
from collections.abc import AsyncIterable, Awaitable, Collection, Iterator, Mapping

_BYTES = (bytes, bytearray, memoryview)


def settings_json(settings: object) -> str:
    """Options or a config as JSON. They may hold paths, sets and any mapping."""

    def plain(value: object) -> object:
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, Collection | Iterator):
            return list(value)
        raise TypeError(f"a setting cannot be of type {type(value).__name__}")

    return json.dumps(settings, default=plain)


def payload(value: object) -> tuple[str, object]:
    """Any value at all. One whose text cannot be had, such as a cycle, is handed over as unread."""
    if isinstance(value, (str, *_BYTES)):
        return "text", value
    try:
        return "json", json.dumps(_plain(value), ensure_ascii=False, check_circular=False)
    except Exception as error:
        return "unread", f"this {type(value).__name__} gave a {type(error).__name__} when read"


def _plain(value: object) -> object:
    """The text in `value`, in the types that JSON has."""
    if isinstance(value, str | bool) or value is None:
        return value
    if isinstance(value, int | float):
        return value if abs(value) < 2**63 else None  # JSON has no NaN.
    if isinstance(value, _BYTES):
        return bytes(value).decode(errors="replace")
    if isinstance(value, Mapping):
        fields = {str(key): _plain(field) for key, field in value.items()}
        # Keys such as 1 and "1" must not hide each other's text.
        return fields if len(fields) == len(value) else _plain(list(value.items()))
    # Pydantic's models, and data frames, which as collections hold only their columns' names.
    if callable(dump := getattr(value, "model_dump", None) or getattr(value, "to_dict", None)):
        return _plain(dump())
    if isinstance(value, Collection):
        return [_plain(item) for item in value]
    if isinstance(value, Iterator | AsyncIterable | Awaitable):
        raise TypeError("reading it would use it up")
    if dataclasses.is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    if type(value).__str__ is object.__str__:
        slots = dict(inspect.getmembers(type(value), inspect.ismemberdescriptor))
        names = [name for name in [*getattr(value, "__dict__", ()), *slots] if name[:1] != "_"]
        if names or hasattr(value, "__dict__"):
            return {name: _plain(getattr(value, name, None)) for name in names}
    return str(value)
