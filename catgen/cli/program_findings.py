"""Prints the findings of a program that `catgen run` has not started. Its runtime runs this module, with a report."""

import json
import os
import sys

from rich.console import Console

from catgen.cli.findings import print_findings
from catgen.emulator.outcome import read_findings
from catgen.findings import has_errors

if __name__ == "__main__":
    report = json.loads(os.fsdecode(sys.stdin.buffer.read()))
    findings = read_findings([report])
    print_findings(Console(stderr=True), findings)
    print("fails" if has_errors(findings) else "passes")  # or the runtime prints the report as it is
