"""Prints findings as a compiler prints its errors."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from catgen.base.findings import Finding, Verdict

if TYPE_CHECKING:
    from rich.console import Console


def plain_console(*, stderr: bool = False) -> "Console":
    """It prints text as it is: a path or a message may hold brackets and colons."""
    from rich.console import Console

    return Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=True)


def print_findings(console: "Console", findings: Iterable[Finding]) -> None:
    from rich.text import Text

    for finding in findings:
        colour = "bold red" if finding.severity == "error" else "bold yellow"
        repeats = f" ({finding.count} times)" if finding.count > 1 else ""
        lines = [
            Text.assemble((f"{finding.severity}[{finding.kind}]", colour), (f": {finding.message}", "bold"), repeats)
        ]
        for place in finding.locations:
            lines.append(
                Text.assemble(("  --> ", "blue"), f"{place.file}:{place.line}", place.note and f": {place.note}")
            )
            if source := place.code:
                lines.append(Text.assemble((f"{place.line:>8} | ", "blue"), source))
        if finding.hint:
            lines.append(Text.assemble(("  help: ", "green"), finding.hint))
        console.print(Text("\n").join(lines), end="\n\n")


def print_verdict(verdict: Verdict) -> None:
    console = plain_console(stderr=True)
    print_findings(console, verdict.findings)
    lines = [f"{'error' if verdict.is_strict else 'warning'}: {entry}" for entry in verdict.unused]
    if count := len(verdict.suppressed):
        lines.append(f"catgen: {count} known finding{' is' if count == 1 else 's are'} suppressed")
    if verdict.is_cut_short:
        lines += [f"not checked: {what}" for what in verdict.unchecked]
    for line in lines:
        console.print(line)
