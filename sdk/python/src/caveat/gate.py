import asyncio
import functools
import http.client
import inspect
import json
import os
import uuid
import warnings
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, Self, TypeVar, cast, overload

from .errors import GateError, Held, Refused
from .messages import Answer, Event, encode_call, encode_result
from .transports import Child, Server

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


class Gate:
    """A connection to caveat: a `caveat check` process of its own or, with a url, a server.

    It is safe to share among threads and tasks. An approval holds only in its session, which is new unless named.
    """

    def __init__(
        self,
        *,
        session: str | None = None,
        actor: str = "",
        binary: str | os.PathLike[str] = "caveat",
        dir: str | os.PathLike[str] | None = None,
        url: str | None = None,
        token: str = "",
        timeout: float = 30,
    ) -> None:
        self.session = session or str(uuid.uuid4())
        self.actor = actor
        argv = [os.fspath(binary), "check", *(["--dir", os.fspath(dir)] if dir else [])]
        try:
            self._transport = Server(url, token, timeout) if url else Child(argv, timeout)
        except OSError as cause:
            raise GateError(f"caveat did not start: {cause}; put it on PATH, or name it in binary=") from cause

    @overload
    def guard(self, function: F, /, *, tool: str | None = None, ignore: Collection[str] = ()) -> F: ...

    @overload
    def guard(self, /, *, tool: str | None = None, ignore: Collection[str] = ()) -> Callable[[F], F]: ...

    def guard(self, function: Any = None, /, *, tool: str | None = None, ignore: Collection[str] = ()) -> Any:
        """Wrap a tool function, sync or async, so that it runs only when the gate lets it.

        The gate sees the function's name, or tool, and every argument but a method's self or cls and those in ignore.
        """
        if function is None:
            return functools.partial(self.guard, tool=tool, ignore=ignore)
        if not callable(function):
            raise TypeError("guard takes a function; give a tool's name as tool=")
        name, signature = tool or function.__name__, inspect.signature(function)
        unseen = {*_receiver(function, signature), *([ignore] if isinstance(ignore, str) else ignore)}

        def event(args: tuple[object, ...], kwargs: dict[str, object]) -> Event:
            return {"runtime": "sdk", "tool": name, "arguments": _arguments(signature.bind(*args, **kwargs), unseen)}

        def guarded(*args: object, **kwargs: object) -> object:
            return self.run(event(args, kwargs), lambda: function(*args, **kwargs))

        async def guarded_async(*args: object, **kwargs: object) -> object:
            return await self.run_async(event(args, kwargs), lambda: function(*args, **kwargs))

        is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
        return functools.wraps(function)(guarded_async if is_async else guarded)

    def run(self, event: Event, act: Callable[[], T]) -> T:
        """Call act if the gate lets the event proceed, and report how it ended."""
        call = self._complete(event)
        _admit(self._send(encode_call(call)))
        try:
            output = act()
        except BaseException as error:
            self._report(_failure(call, error))
            raise
        self._report(_result(call, output=output))
        return output

    async def run_async(self, event: Event, act: Callable[[], Awaitable[T]]) -> T:
        """As run, without blocking the event loop."""
        call = self._complete(event)
        judged = encode_call(call)
        _admit(await asyncio.to_thread(self._send, judged))
        if encode_call(call) != judged:
            await asyncio.to_thread(self._report, _result(call, outcome="never_ran"))
            raise GateError("the arguments changed while they were judged; give each call its own")
        try:
            output = await act()
        except BaseException as error:
            await asyncio.to_thread(self._report, _failure(call, error))
            raise
        await asyncio.to_thread(self._report, _result(call, output=output))
        return output

    def check(self, event: Event) -> Answer:
        """Return the gate's answer, which leaves a receipt and may spend an approval. The caller must obey it."""
        return self._send(encode_call(self._complete(event)))

    def prompt(self, text: str) -> None:
        """Tell the gate what the user asked, so that it knows which recipients and hosts are the user's own choice."""
        self._send(encode_call({"kind": "prompt", "session": self.session, "actor": self.actor, "text": text}))

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _complete(self, event: Event) -> Event:
        return {"session": self.session, "actor": self.actor, "cwd": os.getcwd(), "id": os.urandom(12).hex(), **event}

    def _send(self, event: bytes) -> Answer:
        try:
            return cast(Answer, json.loads(self._transport.exchange(event)))
        except (OSError, ValueError, http.client.HTTPException) as cause:
            raise GateError(f"caveat gave no answer: {cause}") from cause

    def _report(self, result: bytes) -> None:
        # The tool has run. An exception now would lose its output and invite a second run.
        try:
            if error := self._send(result).get("error"):
                raise GateError(error)
        except GateError as cause:
            warnings.warn(f"the end of a call is not on record: {cause}", RuntimeWarning, stacklevel=2)


def _receiver(function: object, signature: inspect.Signature) -> list[str]:
    """Name a method's own object. Anywhere else, as in book(flight, cls), those names are arguments."""
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    first = list(signature.parameters)[:1]
    return first if owner and not owner.endswith("<locals>") and first in (["self"], ["cls"]) else []


def _arguments(bound: inspect.BoundArguments, unseen: Collection[str]) -> Mapping[str, object]:
    bound.apply_defaults()
    arguments = dict(bound.arguments)
    for name, parameter in bound.signature.parameters.items():
        # The members of **kwargs are arguments like the others, unless one would hide another.
        if parameter.kind is parameter.VAR_KEYWORD and not arguments[name].keys() & arguments.keys():
            arguments.update(arguments.pop(name))
    return {name: value for name, value in arguments.items() if name not in unseen}


def _admit(answer: Answer) -> None:
    decision = answer.get("decision") if isinstance(answer, dict) else None
    if decision == "ask":
        raise Held(answer)
    if decision == "block":
        raise Refused(answer)
    if decision not in ("allow", "warn"):
        raise GateError(f"caveat's answer has no decision: {answer}")


def _result(call: Event, **end: object) -> bytes:
    return encode_result(
        {"kind": "result", "session": call["session"], "actor": call["actor"], "id": call["id"], **end}
    )


def _failure(call: Event, error: BaseException) -> bytes:
    # What is no Exception is an interruption, so some of the act may have happened.
    outcome = "failed" if isinstance(error, Exception) else "partial"
    return _result(call, error=f"{type(error).__name__}: {error}", outcome=outcome)
