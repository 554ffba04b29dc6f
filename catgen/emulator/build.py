"""The process that has compiled or loaded a program. It is started again whenever it has gone."""

import re
from dataclasses import dataclass
from pathlib import Path

from catgen.base.errors import CatgenError, SetupError
from catgen.emulator import workers
from catgen.emulator.diagnostics import compile_failure, errors_in
from catgen.emulator.headers import Headers
from catgen.emulator.link import Link
from catgen.emulator.translate import Sources, translate
from catgen.hardware.arch import Arch


@dataclass(frozen=True)
class Library:
    """What clang has built."""

    path: Path
    runtime: Path  # the folder of the one that it is linked to
    arch: Arch
    headers: Headers


class Build:
    def __init__(self, sources: Sources | Library, directory: Path) -> None:
        self.unit = translate(sources, directory) if isinstance(sources, Sources) else None
        self.has_lines = isinstance(sources, Library) or not sources.is_generated
        self._sources = sources
        self._directory = directory
        self._quick_text = self.unit and self.unit.quick_text
        self._compiled: bool | None = None  # until the compiler has answered
        self._start()

    def wait(self) -> None:
        """Raises CompileError, or KernelError for a primitive that is not emulated."""
        if self._compiled is not False and not (self._link.is_ready if self._compiled else self._link.is_open):
            self._start()
        if self._compiled is None:
            try:
                self._compiled = bool(self._link.receive())
            except EOFError:
                raise self.death() from None
        if not self._compiled and self._quick_text:
            self._quick_text = None
            self._start()
            self.wait()
        if not self._compiled:
            log = self._log()
            raise compile_failure(log, self._sources.headers.advice(self.unit.files if self.unit else (), log))

    def add_lines(self) -> None:
        self.has_lines = True
        self.close()

    def fork_runner(self) -> Link:
        self.wait()
        return self._link.branch(None)

    def death(self) -> CatgenError:
        log = re.sub(r"(?m)^ *#\d+ .*\n", "", self._log())
        if errors_in(log):  # cppyy's compiler does not survive every error
            return compile_failure(log)
        return SetupError(f"the emulator's worker process was killed, or died\n{log[-2000:]}".strip())

    def close(self) -> None:
        self._link.close()

    def _start(self) -> None:
        sources = self._sources
        flavour: workers.Flavour | Path
        if isinstance(sources, Library):
            flavour, path = sources.runtime, sources.path
        else:
            assert self.unit
            path = self._directory / "unit.cpp"
            path.write_text(self._quick_text or self.unit.text, "utf-8", "surrogateescape")
            flavour = workers.Flavour(sources.arch, self.has_lines, sources.headers if self._quick_text else None)
        with (self._directory / "compile.log").open("wb") as log:
            self._link = workers.start_compiling(flavour, path, log)
        self._compiled = None

    def _log(self) -> str:
        return (self._directory / "compile.log").read_text(errors="replace")
