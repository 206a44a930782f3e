"""Runs functions in subprocesses, since Paddle and the runtimes can crash, hang and write to stderr."""

import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO, NoReturn, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")

# A forked process need not import numpy and onnx again, but Windows has no fork, and on macOS it is unsafe.
# A spawned process gets its function by pickling, so this package passes no lambda or closure.
if sys.platform == "linux" and hasattr(os, "fork"):
    _Process: type[multiprocessing.process.BaseProcess] = multiprocessing.get_context("fork").Process
else:
    _Process = multiprocessing.get_context("spawn").Process
_parent_stderr: IO[str] = sys.stderr
_MIN_WINDOWS_EXCEPTION_CODE = 0x80000000


@dataclass
class Crash:
    """Why a child process returned no result, and its stdout and stderr."""

    cause: str
    log: str

    def __str__(self) -> str:
        return self.cause


def open_temporary_file() -> IO[bytes]:
    return tempfile.TemporaryFile(buffering=0)


def read_log(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


@contextmanager
def redirect_output(log: IO[bytes]) -> Iterator[None]:
    """Redirects stdout and stderr to `log`, for native code too."""

    def redirect(descriptors: Iterable[int]) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        for target, source in enumerate(descriptors, 1):
            os.dup2(source, target)

    saved_descriptors = [os.dup(1), os.dup(2)]
    redirect([log.fileno()] * 2)
    try:
        yield
    finally:
        redirect(saved_descriptors)
        for descriptor in saved_descriptors:
            os.close(descriptor)


def describe_error(error: BaseException) -> str:
    """Returns the message of `error`, without the native stack trace that Paddle puts first."""
    message = str(error).rpartition("Error Message Summary:\n----------------------")[2]
    return f"{type(error).__name__}: {message.strip()}"


def print_to_parent_stderr(line: str) -> None:
    """Bypasses the log of a subprocess."""
    _parent_stderr.write(f"{line}\n")
    _parent_stderr.flush()


def _run_child(function: Callable[[], object], directory: Path) -> NoReturn:
    global _parent_stderr
    status = 1
    try:
        _parent_stderr = os.fdopen(os.dup(2), "w", encoding="utf-8", errors="backslashreplace")
        with (directory / "log").open("wb") as log, redirect_output(log), (directory / "result").open("wb") as file:
            # On Windows, the stream of a console can't write to a file.
            sys.stdout = sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
            try:
                result = function()
            except Exception as error:
                traceback.print_exc()
                result = Crash(describe_error(error), "")
            pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
        status = 0
    finally:
        os._exit(status)  # The exit handlers of a runtime can crash or hang too.


class _Child:
    def __init__(self, function: Callable[[], object], timeout: int) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="pir-verify-"))
        (self.directory / "log").touch()
        (self.directory / "result").touch()
        self.deadline = time.monotonic() + timeout if timeout else None
        self.process = _Process(target=_run_child, args=(function, self.directory))
        self.process.start()

    def is_overdue(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def read_result(self, has_exited: bool) -> object:
        if not has_exited:
            self.process.kill()
        self.process.join()
        result: object
        if self.process.exitcode:
            result = Crash(describe_exit_status(self.process.exitcode) if has_exited else "timed out", "")
        else:
            with (self.directory / "result").open("rb") as file:
                result = pickle.load(file) if file.peek() else Crash(describe_exit_status(0), "")
        if isinstance(result, Crash):
            result.log = (self.directory / "log").read_bytes().decode(errors="replace")
        return result

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.process.close()
        shutil.rmtree(self.directory, ignore_errors=True)


def describe_exit_status(status: int) -> str:
    if status >= _MIN_WINDOWS_EXCEPTION_CODE:
        return f"crashed: exception {status:#x}"
    return f"crashed: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"


def _map_functions(functions: list[Callable[[], object]], job_count: int, timeout: int) -> Iterator[tuple[int, object]]:
    pending = list(enumerate(functions))[::-1]
    running: dict[int, _Child] = {}
    try:
        while pending or running:
            while pending and len(running) < job_count:
                index, function = pending.pop()
                running[index] = _Child(function, timeout)
            deadline = next(iter(running.values())).deadline  # The oldest child has the earliest.
            sentinels = [child.process.sentinel for child in running.values()]
            ready_sentinels = wait(sentinels, deadline and max(0, deadline - time.monotonic()))
            for index, child in running.items():
                if (has_exited := child.process.sentinel in ready_sentinels) or child.is_overdue():
                    result = child.read_result(has_exited)
                    running.pop(index).close()
                    yield index, result
                    break
    finally:
        for child in running.values():
            child.close()


def map_in_subprocesses(
    function: Callable[[Item], Result], items: Iterable[Item], job_count: int = 1, timeout: int = 0
) -> Iterator[tuple[Item, Result | Crash]]:
    """Yields each item with its result, in order of completion. `timeout` is in seconds per item; 0 disables it."""
    item_list = list(items)
    for index, result in _map_functions([partial(function, item) for item in item_list], job_count, timeout):
        yield item_list[index], cast("Result | Crash", result)


def run_in_subprocess(function: Callable[[], Result], timeout: int = 0) -> Result | Crash:
    [(_, result)] = _map_functions([function], 1, timeout)
    return cast("Result | Crash", result)
