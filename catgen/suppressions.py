"""A file of findings that are known. An entry names source lines by their text, so it survives when they move."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import tomli_w
from pydantic import BaseModel, ConfigDict, PositiveInt, StringConstraints, ValidationError

from catgen.base.errors import InputError
from catgen.base.files import write_file
from catgen.base.findings import Finding, Kind, Location, Verdict

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NEW_REASON = "Not reviewed yet"


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Line(_Model):
    file: _Text
    code: str | None = None

    def matches(self, place: Location) -> bool:
        is_file = _fits(self.file, place.file) or _fits(f"*/{self.file.removeprefix('./')}", place.file)
        return is_file and (self.code is None or _essence(self.code) == _essence(place.code))


class _Entry(_Model):
    kind: Kind
    reason: _Text
    at: tuple[_Line, ...] = ()
    message: _Text | None = None
    most: PositiveInt | None = None  # a line's text may stand in several places, and only so many are known

    def matches(self, finding: Finding) -> bool:
        return (
            finding.kind == self.kind
            and (self.message is None or _fits(self.message, finding.message))
            and _pairs_off(self.at, finding.locations)
        )

    def __str__(self) -> str:
        places = " and ".join(line.file + (f" `{line.code}`" if line.code else "") for line in self.at)
        return f"{self.kind}{places and ' at '}{places} ({self.reason})"


class _File(_Model):
    suppress: tuple[_Entry, ...] = ()


class Suppressions:
    def __init__(self, path: Path, *, may_be_new: bool = False) -> None:
        self.path = path
        try:
            self._text = "" if may_be_new and not path.exists() else path.read_bytes().decode("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
        self._entries = self._parse(self._text)

    def apply(self, verdict: Verdict) -> Verdict:
        """Sets aside the findings that are known, and names the entries that are of no use."""
        matched = [[finding for finding in verdict.findings if entry.matches(finding)] for entry in self._entries]
        reasons: dict[Finding, str] = {}
        for entry, findings in zip(self._entries, matched, strict=True):
            if len(findings) <= (entry.most or len(findings)):
                reasons = dict.fromkeys(findings, entry.reason) | reasons
        unused = []
        for number, (entry, findings) in enumerate(zip(self._entries, matched, strict=True), 1):
            if len(findings) > (entry.most or len(findings)):
                unused.append(f"{self.path}: entry {number} allows {entry.most} but matches {len(findings)}: {entry}")
            elif not findings and not verdict.is_cut_short:
                unused.append(f"{self.path}: entry {number} no longer matches a finding: {entry}")
        return replace(
            verdict,
            findings=tuple(finding for finding in verdict.findings if finding not in reasons),
            suppressed=(*verdict.suppressed, *reasons.items()),
            unused=(*verdict.unused, *unused),
        )

    def extend(self, findings: Sequence[Finding]) -> int:
        """Appends an entry for each finding that has none, and leaves the file's text as it is. Returns how many."""
        new = [each for each in self.apply(Verdict(tuple(findings))).findings if each.severity != "hint"]
        entries = [
            entry.model_copy(update={"most": sum(map(entry.matches, findings))})
            for entry in dict.fromkeys(map(self._entry_for, new))
        ]
        before = [self._text.rstrip("\r\n") + "\n"] if self._text else []
        text = "\n".join([*before, *map(_as_toml, entries)])
        if entries or not self.path.exists():
            self._entries, self._text = self._parse(text), text
            write_file(self.path, text)
        return len(entries)

    def _parse(self, text: str) -> tuple[_Entry, ...]:
        try:
            return _File.model_validate(tomllib.loads(text)).suppress
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.path} is not valid TOML: {error}") from None
        except ValidationError as error:
            first = error.errors()[0]
            place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
            raise InputError(f"{self.path}: {re.sub('^suppress ', 'entry ', place)}: {first['msg']}") from None

    def _entry_for(self, finding: Finding) -> _Entry:
        folder = self.path.resolve().parent

        def line(place: Location) -> _Line:
            path = Path(place.file)
            name = str(path.relative_to(folder)) if path.is_relative_to(folder) else path.name
            return _Line(file=_encodable(name), code=place.code or None)

        # Sizes and cores change with a run's arguments. A race's words do too, and its lines say it all.
        message = None if finding.kind == "race" else re.sub(r"(?<!\w)-?\d+", "*", _encodable(finding.message))
        return _Entry(kind=finding.kind, reason=_NEW_REASON, at=tuple(map(line, finding.locations)), message=message)


def _essence(code: str) -> str:
    return re.sub(r"//.*|/\*.*?\*/|\s", "", code)


def _encodable(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "*", text)


def _fits(pattern: str, text: str) -> bool:
    return fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def _pairs_off(lines: Sequence[_Line], places: Sequence[Location]) -> bool:
    """Whether each line can have a place of its own."""
    owners: dict[int, _Line] = {}

    def seat(line: _Line, tried: set[int]) -> bool:
        for index, place in enumerate(places):
            if index not in tried and line.matches(place):
                tried.add(index)
                if index not in owners or seat(owners[index], tried):
                    owners[index] = line
                    return True
        return False

    return all(seat(line, set()) for line in lines)


def _as_toml(entry: _Entry) -> str:
    fields = entry.model_dump(exclude_none=True)
    lines = fields.pop("at")
    return "".join(
        ["[[suppress]]\n", tomli_w.dumps(fields), *(f"[[suppress.at]]\n{tomli_w.dumps(at)}" for at in lines)]
    )
