"""What the checker and the comparison report."""

from dataclasses import asdict, dataclass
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


def has_errors(findings: tuple[Finding, ...]) -> bool:
    return any(finding.severity == "error" for finding in findings)
