"""Finished simulations, kept in a file so that an interrupted search goes on where it stopped."""

import contextlib
import hashlib
import json
from pathlib import Path

from catgen.base.errors import InputError
from catgen.base.files import writing

_START = b'\n["'  # of every journal


class Journal:
    """A line for each result. `context` is all that a result depends on besides its spec."""

    def __init__(self, path: Path | None, context: object) -> None:
        self._path, self._context = path, repr(context)
        self._times: dict[str, list[float]] = {}
        if path and path.is_dir():
            raise InputError(f"{path} is a folder, and tune keeps its progress in a file of that name")
        content = path.read_bytes() if path and path.exists() else b""
        if not _START.startswith(content[: len(_START)]):
            raise InputError(f"{path} is not tune's, and tune keeps its progress in a file of that name; move it away")
        for line in content.splitlines():
            with contextlib.suppress(ValueError, TypeError):  # the line that was being written
                key, *times = json.loads(line)
                self._times[key] = times

    def get(self, spec: str) -> list[float] | None:
        return self._times.get(self._key(spec))

    def add(self, spec: str, times: list[float]) -> None:
        self._times[self._key(spec)] = times
        if self._path:
            with writing(self._path), self._path.open("a") as file:
                file.write("\n" + json.dumps([self._key(spec), *times]))

    def _key(self, spec: str) -> str:
        return hashlib.sha256((self._context + spec).encode()).hexdigest()
