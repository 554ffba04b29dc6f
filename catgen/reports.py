"""A run's verdict as JSON, as SARIF 2.1 or as JUnit's XML."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from catgen.base.files import write_file
from catgen.base.findings import Finding, Location, Verdict

_NOT_IN_XML = re.compile("[\0-\b\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}


def write_report(path: Path, verdict: Verdict, program: Path, facts: Mapping[str, str]) -> None:
    """The name chooses the format. `facts` are catgen's `version`, and such as the architecture."""
    name = path.name.lower()
    if name.endswith(".xml"):
        text = _junit(verdict, program, facts)
    else:
        is_sarif = name.endswith((".sarif", ".sarif.json"))
        text = json.dumps(_sarif(verdict, program, facts) if is_sarif else _json(verdict, facts), indent=2)
    write_file(path, text + "\n")


def _json(verdict: Verdict, facts: Mapping[str, str]) -> dict[str, Any]:
    return {
        "ok": verdict.ok,
        "status": verdict.status,
        **facts,
        "findings": [finding.to_json() for finding in verdict.findings],
        "suppressed": [finding.to_json() | {"reason": reason} for finding, reason in verdict.suppressed],
        "unused_suppressions": verdict.unused,
        "unchecked": verdict.unchecked,
    }


def _checkout() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _sarif(verdict: Verdict, program: Path, facts: Mapping[str, str]) -> dict[str, Any]:
    root = _checkout()
    findings = [*((finding, None) for finding in verdict.findings), *verdict.suppressed]
    kinds = sorted({finding.kind for finding, _ in findings})
    seen: Counter[str] = Counter()

    def location(place: Location) -> dict[str, Any]:
        path = Path(place.file)
        artifact = {"uri": path.as_uri()}
        if path.is_relative_to(root):
            artifact = {"uri": quote(os.fsencode(path.relative_to(root))), "uriBaseId": "SRCROOT"}
        region = {"startLine": place.line} | ({"snippet": {"text": place.code}} if place.code else {})
        note = {"message": _message(place.note)} if place.note else {}
        return {"physicalLocation": {"artifactLocation": artifact, "region": region}, **note}

    def result(finding: Finding, reason: str | None) -> dict[str, Any]:
        first, *others = finding.locations or (Location(str(program.resolve()), 1),)
        lines = [(Path(place.file).name, "".join(place.code.split())) for place in finding.locations]
        identity = hashlib.sha256(ascii((finding.kind, lines)).encode()).hexdigest()[:16]
        seen[identity] += 1
        return {
            "ruleId": finding.kind,
            "ruleIndex": kinds.index(finding.kind),
            "level": _LEVELS[finding.severity],
            "message": _message(finding.message + (finding.hint and f". Help: {finding.hint}")),
            "locations": [location(first)],
            "relatedLocations": [location(place) | {"id": number} for number, place in enumerate(others, 1)],
            "occurrenceCount": finding.count,
            "partialFingerprints": {"sourceLines/v1": f"{identity}:{seen[identity]}"},
            "suppressions": [{"kind": "external", "justification": reason}] if reason else [],
        }

    notes = [("error", failure) for failure in verdict.failures] + [("warning", entry) for entry in verdict.unused]
    notes += [("note", f"not checked: {what}") for what in verdict.unchecked]
    rules = [{"id": kind, "shortDescription": {"text": kind.replace("_", " ").capitalize()}} for kind in kinds]
    invocation = {
        "executionSuccessful": not verdict.is_cut_short,
        "exitCode": verdict.exit_status,
        "toolExecutionNotifications": [{"level": level, "message": _message(text)} for level, text in notes],
    }
    run = {
        "tool": {"driver": {"name": "catgen", "version": facts["version"], "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": root.as_uri().removesuffix("/") + "/"}},
        "invocations": [invocation],
        "results": [result(*each) for each in findings],
        "properties": dict(facts),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _message(text: str) -> dict[str, str]:
    return {"text": text.replace("{", "{{").replace("}", "}}")}  # one brace would start a placeholder


def _junit(verdict: Verdict, program: Path, facts: Mapping[str, str]) -> str:
    suites = Element("testsuites", name="catgen")
    suite = SubElement(suites, "testsuite", name=program.name)
    properties = SubElement(suite, "properties")
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=value)
    seen: Counter[str] = Counter()

    def case(name: str, **attributes: str) -> Element:
        seen[name] += 1  # viewers show one case of each name
        unique = name if seen[name] == 1 else f"{name} ({seen[name]})"
        return SubElement(suite, "testcase", attributes, classname=program.name, name=unique)

    def finding_case(finding: Finding) -> Element:
        if not finding.locations:
            return case(finding.kind)
        place = finding.locations[0]
        path, root = Path(place.file), _checkout()
        file = path.relative_to(root) if path.is_relative_to(root) else path  # so that a viewer can link to it
        return case(f"{finding.kind} at {path.name}:{place.line}", file=str(file), line=str(place.line))

    run = case("run")
    if verdict.failures:
        SubElement(run, "failure", type="run", message=verdict.failures[0]).text = "\n".join(verdict.failures)
    for finding in verdict.findings:
        if finding.severity == "error":
            SubElement(finding_case(finding), "failure", type=finding.kind, message=finding.message).text = str(finding)
        else:
            SubElement(finding_case(finding), "system-out").text = str(finding)
    for finding, reason in verdict.suppressed:
        SubElement(finding_case(finding), "skipped", message=f"suppressed: {reason}").text = str(finding)
    for entry in verdict.unused:
        SubElement(case("unused suppression"), "system-out").text = entry
    for what in verdict.unchecked:
        SubElement(case("not checked"), "skipped", message=what)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (suites, suite):
        element.attrib.update({name: str(len(suite.findall(path))) for name, path in counts.items()})
    indent(suites)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_IN_XML.sub("\ufffd", tostring(suites, "unicode"))
