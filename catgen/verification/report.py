"""What a verification found."""

from dataclasses import asdict, dataclass
from typing import Any

from catgen.base.findings import Finding, has_errors


@dataclass(frozen=True)
class UntakenSide:
    """A side of a comparison, a maximum or the like, on which no compared element lay."""

    expression: str
    condition: str

    def __str__(self) -> str:
        within = f", in {self.expression}" if self.expression != self.condition else ""
        return f"{self.condition}{within}"


@dataclass(frozen=True)
class CaseResult:
    label: str
    shape: tuple[int, ...]  # M, N and any K; or B, Sq and Skv
    worst: float | None  # the largest error as a share of its tolerance; None if no arrays were compared here
    seconds: float
    findings: tuple[Finding, ...]
    compared: float | None = None  # the share of its elements, for the output that has the least
    untaken: tuple[UntakenSide, ...] = ()

    @property
    def ok(self) -> bool:
        return not has_errors(self.findings)

    def to_json(self) -> dict[str, Any]:
        worst = None if self.worst is None else min(self.worst, 1e30)  # JSON has no infinity
        return {
            "label": self.label,
            "shape": self.shape,
            "ok": self.ok,
            "worst": worst,
            "compared": self.compared,
            "seconds": self.seconds,
        }


@dataclass(frozen=True)
class Report:
    name: str
    headers: str  # which CATLASS the kernel was compiled against
    cases: tuple[CaseResult, ...]
    stand_ins: tuple[str, ...] = ()  # the classes of CATLASS that did not run, since catgen's code took their place
    unchecked: str = ""  # why a project was not held to the language's rules

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of every case. A fault in the source that several cases ran into is listed once."""
        distinct: dict[object, Finding] = {}
        for case in self.cases:
            for finding in case.findings:
                distinct.setdefault((finding.kind, finding.severity, finding.locations or finding.message), finding)
        return tuple(distinct.values())

    @property
    def untaken(self) -> tuple[UntakenSide, ...]:
        return tuple(side for case in self.cases for side in case.untaken)

    @property
    def ok(self) -> bool:
        return all(case.ok for case in self.cases)

    def __bool__(self) -> bool:
        return self.ok

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "name": self.name,
            "headers": self.headers,
            "stand_ins": list(self.stand_ins),
            "unchecked": self.unchecked,
            "cases": [case.to_json() for case in self.cases],
            "findings": [finding.to_json() for finding in self.findings],
            "untaken": [asdict(side) for side in self.untaken],
        }
