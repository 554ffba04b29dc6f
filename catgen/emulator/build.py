"""The process that has compiled a program. It is started again whenever it has gone."""

import re
from pathlib import Path

from catgen.emulator import workers
from catgen.emulator.diagnostics import compile_failure
from catgen.emulator.link import Link
from catgen.emulator.translate import Sources, translate
from catgen.errors import SetupError


class Build:
    def __init__(self, sources: Sources, directory: Path) -> None:
        self.unit = translate(sources, directory)
        self.has_lines = not sources.is_generated
        self._sources = sources
        self._directory = directory
        self._quick_text = self.unit.quick_text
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
            raise compile_failure(log, self._directory, self._sources.headers.advice(self.unit.files, log))

    def add_lines(self) -> None:
        self.has_lines = True
        self.close()

    def fork_runner(self) -> Link:
        self.wait()
        return self._link.branch(None)

    def death(self) -> SetupError:
        log = re.sub(r"(?m)^ *#\d+ .*\n", "", self._log())
        return SetupError(f"the emulator's worker process was killed, or died\n{log[-2000:]}".strip())

    def close(self) -> None:
        self._link.close()

    def _start(self) -> None:
        sources, unit = self._sources, self._directory / "unit.cpp"
        unit.write_text(self._quick_text or self.unit.text, "utf-8", "surrogateescape")
        ahead = sources.headers if self._quick_text else None
        with (self._directory / "compile.log").open("wb") as log:
            flavour = workers.Flavour(sources.arch, sources.optimize, self.has_lines, ahead)
            self._link = workers.start_compiling(flavour, unit, log)
        self._compiled = None

    def _log(self) -> str:
        return (self._directory / "compile.log").read_text(errors="replace")
