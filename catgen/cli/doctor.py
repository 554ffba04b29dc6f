"""catgen doctor"""

import json
import textwrap

import typer

import catgen
from catgen.cli.options import CatlassOption, JsonOption


def doctor(catlass: CatlassOption = None, as_json: JsonOption = False) -> None:
    """Say what is wrong with this install, and how to mend it."""
    from catgen.doctor import examine

    checks = []
    for check in examine(catlass):
        checks.append(check)
        if not as_json:
            text = check.detail + (f"\nhelp: {check.help}" if check.help else "")
            print(f"{check.status:<8}{check.name:<10}{textwrap.indent(text, ' ' * 18).lstrip()}", flush=True)
    failed = [check.name for check in checks if check.status == "failed"]
    if as_json:
        each = [check._asdict() for check in checks]
        print(json.dumps({"ok": not failed, "version": catgen.__version__, "checks": each}, indent=2))
    else:
        verdict = f"has trouble with: {', '.join(failed)}" if failed else "is in order"
        print(f"\ncatgen {catgen.__version__} {verdict}.")
    raise typer.Exit(2 if failed else 0)
