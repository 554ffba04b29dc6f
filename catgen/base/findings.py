"""What the checker and the comparison report."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

Kind = Literal[
    "race",
    "deadlock",
    "flag",
    "out_of_bounds",
    "misaligned",
    "capacity",
    "uninitialized",
    "parameter",
    "lifetime",
    "mismatch",
    "unsupported",
    "crash",
    "performance",
]
Severity = Literal["error", "warning", "hint"]


@dataclass(frozen=True)
class Location:
    file: str
    line: int
    note: str = ""

    @property
    def code(self) -> str:
        """The line's text, if its file is still there."""
        try:
            return Path(self.file).read_bytes().splitlines()[self.line - 1].decode("utf-8-sig", "replace").strip()
        except (OSError, IndexError):
            return ""


@dataclass(frozen=True)
class Finding:
    kind: Kind
    severity: Severity
    message: str
    locations: tuple[Location, ...] = ()
    hint: str = ""
    count: int = 1

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"locations": [asdict(location) for location in self.locations]}

    def __str__(self) -> str:
        repeats = f" ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.severity}[{self.kind}]: {self.message}{repeats}"]
        lines += [f"  {place.file}:{place.line}: {place.note}".rstrip(": ") for place in self.locations]
        if self.hint:
            lines.append(f"  help: {self.hint}")
        return "\n".join(lines)


def has_errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


@dataclass(frozen=True)
class Verdict:
    """All that a program's run reports."""

    findings: tuple[Finding, ...] = ()
    status: int = 0  # the program's own
    unchecked: tuple[str, ...] = ()
    is_cut_short: bool = False  # by an error, so that a part of it never ran
    suppressed: tuple[tuple[Finding, str], ...] = ()  # each with its reason
    unused: tuple[str, ...] = ()  # what is wrong with each entry that suppresses nothing
    is_strict: bool = False

    def strictly(self) -> "Verdict":
        findings = (replace(each, severity="error") if each.severity == "warning" else each for each in self.findings)
        return replace(self, findings=tuple(findings), is_strict=True)

    @property
    def failures(self) -> tuple[str, ...]:
        """Why it fails, besides its findings."""
        if self.is_cut_short:
            return ("an error cut the run short", *self.unchecked)
        of_status = (f"the program's status is {self.status}",) if self.status else ()
        return (*of_status, *self.unused) if self.is_strict else of_status

    @property
    def exit_status(self) -> int:
        return 1 if has_errors(self.findings) else self.status or int(bool(self.failures))

    @property
    def ok(self) -> bool:
        return self.exit_status == 0
