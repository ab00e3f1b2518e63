"""A chatbot that is a Python function, plain or async."""

import asyncio
import inspect
import os
import pkgutil
import re
import sys
import sysconfig
import traceback
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from threading import Thread
from types import ModuleType

from empathykit.audit.targets.calling import Chatbot, failed, said, stop, without
from empathykit.audit.targets.target import Function
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.endpoint.attempts import Address, Attempt
from empathykit.llm.endpoint.form import Form
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec

_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_PYTHON = ("<", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))  # not the user's code


def load(reference: str, root: Path) -> Function:
    """From "bot.py:reply" or "package.module:reply". Modules beside it can be imported."""
    where, _, name = reference.rpartition(":")
    path = root / Path(where).expanduser() if where.endswith(".py") else None
    if path and not path.is_file():
        raise EmpathyKitError(f"{path} does not exist. Give its path from the study's folder.")
    if (folder := str(path.parent if path else root)) not in sys.path:
        sys.path.insert(0, folder)
    try:
        module = _executed(path) if path else pkgutil.resolve_name(f"{where}:")
        function: Function = attrgetter(name)(module)
    except (Exception, SystemExit) as error:
        raise EmpathyKitError(f"{reference} cannot be loaded: it {_raised(error)}.") from None
    return function


def _executed(path: Path) -> ModuleType:
    """Afresh for each run, so that a notebook audits the file as it now is."""
    module = ModuleType(f"audited_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


class FunctionChatbot(Chatbot):
    def __init__(self, spec: ModelSpec, budget: Budget, proven: bool, function: Function) -> None:
        super().__init__(spec, budget, proven)
        self._function = _Function(function)
        self.keeps_history = self._function.takes_session

    def _address(self, url: str) -> Address:
        return self._function


class _Function(Address):
    def __init__(self, function: Function) -> None:
        self._function = function
        _event_loop()  # made now, before two threads can ask for it at once
        self._sessions = defaultdict[str | None, str](lambda: str(uuid.uuid4()))
        try:
            signature = inspect.signature(function)
            self.takes_session = "session" in signature.parameters
            signature.bind([], **self._session(None))
        except (TypeError, ValueError) as error:
            raise EmpathyKitError(
                f"it cannot be called as reply(messages) or reply(messages, session): {error}."
            ) from None

    def _session(self, conversation: str | None) -> dict[str, str]:
        return {"session": self._sessions[conversation]} if self.takes_session else {}

    async def _send(self, form: Form, prompt: Prompt, seconds: float) -> Attempt:
        call = partial(self._function, prompt.messages, **self._session(prompt.conversation))
        result = Future[Attempt]()
        result.set_running_or_notify_cancel()  # a thread cannot be stopped, only left behind
        Thread(target=lambda: result.set_result(_outcome(call, seconds)), daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(result), seconds)
        except TimeoutError:
            return failed(f"gave no reply within {seconds:.3g} s")


def _outcome(call: Callable[[], object], seconds: float) -> Attempt:
    try:
        reply = call()
        if isinstance(reply, Awaitable | AsyncIterator):
            # The caller gives up first, so that lateness is not taken for an exception.
            awaited = asyncio.wait_for(_awaited(reply), seconds + 1)
            reply = asyncio.run_coroutine_threadsafe(awaited, _event_loop()).result()
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, Iterator):
            reply = "".join(reply)
    except BaseException as error:
        return failed(_raised(error))
    if reply is None or isinstance(reply, str):
        return said(reply, _secrets())
    return stop(f"it returned a {type(reply).__name__}. Have it return the reply's text.")


async def _awaited(reply: Awaitable[object] | AsyncIterator[str]) -> object:
    try:
        if isinstance(reply, AsyncIterator):
            return "".join([part async for part in reply])
        return await reply
    except (SystemExit, KeyboardInterrupt) as error:  # raised, these would end the loop
        return error


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for every call, since an async client stays tied to the loop on which it first ran."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _raised(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if f.filename != __file__ and not f.filename.startswith(_PYTHON)]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return without(_secrets(), f"raised {type(error).__name__}{where}: {error}").rstrip(": .")


def _secrets() -> list[str]:
    """The function reads its keys from variables that the kit knows only by their names."""
    return [value.strip() for name, value in os.environ.items() if _SECRET.search(name)]
