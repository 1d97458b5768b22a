"""What goes to the gate and what comes back."""

import base64
import dataclasses
import datetime
import decimal
import enum
import json
import os
import uuid
from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict


class Event(TypedDict, total=False):
    """A tool call. Its runtime says which of the other members it needs."""

    runtime: Literal["shell", "file", "mcp", "http", "browser", "sdk", "workflow", "trace", "web3"]
    cwd: str
    session: str
    actor: str
    id: str
    command: str
    operation: Literal["read", "write", "edit"]
    path: str
    content: str
    server: str
    tool: str
    arguments: Mapping[str, Any]
    method: str
    url: str
    headers: Mapping[str, str]
    body: str
    action: str
    label: str
    params: Any


class Action(TypedDict):
    category: str
    system: str
    operation: str
    target: NotRequired[str]
    summary: str


class Pattern(TypedDict):
    id: str


class Threat(TypedDict):
    level: Literal["clean", "suspicious", "compromised"]
    score: int


class Answer(TypedDict):
    """The gate's answer about a call."""

    decision: Literal["allow", "warn", "ask", "block"]
    reason: str
    fingerprint: str
    effect_key: str
    coverage: Literal["full", "partial", "opaque"]
    actions: list[Action]
    patterns: list[Pattern]
    threat: Threat
    advice: NotRequired[str]
    approval: NotRequired[str]
    receipt: NotRequired[str]
    error: NotRequired[str]


def _exactly(value: object) -> object:
    """Spell a value so that no other of its type is spelt alike, since an approval is bound to the spelling."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID | datetime.timedelta):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if dump := getattr(value, "model_dump", None):  # pydantic
        return dump()
    raise TypeError(f"caveat cannot see inside a {type(value).__name__}; pass plain data, or list it in ignore=")


def _loosely(value: object) -> object:
    try:
        return _exactly(value)
    except TypeError:
        return str(value)


_call_encoder = json.JSONEncoder(default=_exactly, allow_nan=False, separators=(",", ":"))
_result_encoder = json.JSONEncoder(default=_loosely, allow_nan=False, separators=(",", ":"))


def encode_call(event: Mapping[str, object]) -> bytes:
    return _call_encoder.encode(event).encode()


def encode_result(event: Mapping[str, object]) -> bytes:
    """The tool has run, so an output that is not JSON goes as text rather than as an error."""
    try:
        return _result_encoder.encode(event).encode()
    except (TypeError, ValueError):
        return _result_encoder.encode({**event, "output": str(event.get("output"))}).encode()
