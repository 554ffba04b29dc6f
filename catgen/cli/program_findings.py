"""Prints the findings of a program that `catgen run` has not started. Its runtime runs this module, with a report."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from catgen.base.errors import InputError
from catgen.base.findings import Verdict
from catgen.cli.findings import print_verdict
from catgen.emulator.source_lines import read_findings


def _without_known(verdict: Verdict) -> Verdict:
    for path in filter(None, os.environ.get("CATGEN_SUPPRESS", "").split(os.pathsep)):
        from catgen.suppressions import Suppressions

        try:
            verdict = Suppressions(Path(path)).apply(verdict)
        except InputError as error:
            print(f"catgen: CATGEN_SUPPRESS: {error}", file=sys.stderr)
    return replace(verdict, unused=())  # a part of one run cannot say that an entry is unused


if __name__ == "__main__":
    report = json.loads(os.fsdecode(sys.stdin.buffer.read()))
    verdict = _without_known(Verdict(read_findings([report])))
    print_verdict(verdict)
    print("passes" if verdict.ok else "fails")  # or the runtime prints the report as it is
