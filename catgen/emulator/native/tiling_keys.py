"""Has a kernel tell the runtime when it is launched with a tiling key that it has no branch for.

As in CANN's build, a source's keys are the numbers in its TILING_KEY_IS and TILING_KEY_LIST, once it is preprocessed.
The comparisons themselves stay constants, so that only one key's branches are compiled.
"""

import re
from collections.abc import Iterator

from catgen.emulator.native import dialect
from catgen.emulator.scanning import Edit, blanked, edited

_MARK = "catemu_key_mark"  # from ascendc/operator_form.h
_NUMBER = r"\s*(?:0[xX][\da-fA-F]+|\d+)[uUlL]*\s*"
_USE = re.compile(rf"{_MARK} \+ \(([^()]*)\)(?: == \(|,)({_NUMBER}(?:,{_NUMBER})*)\)\)")
_IF = re.compile(r"\bif\s*(?:constexpr\s*)?\(")
_ELSE = re.compile(r"\s*(?:while\s*\(\w+\)\s*;\s*)?else\b[\s{]*")  # the arm before may be a macro's do-while
_NOTHING = re.compile(r"(?:return\s*)?;|\}")


def with_key_checked(text: str) -> str:
    """Every line keeps its number."""
    if _MARK not in text:
        return text
    code = re.sub(r"(?m)^#.*", lambda marker: " " * len(marker[0]), blanked(text))
    uses = _USE.findall(code)
    if len(uses) != code.count(_MARK):  # some key is no number, so which they are is not known
        return text
    keys = sorted({_value(key) for _, listed in uses for key in listed.split(",")})
    return edited(text, _checks(code, uses[0][0], keys))


def _value(literal: str) -> int:
    digits = literal.strip().rstrip("uUlL")
    return int(digits, 8 if re.fullmatch("0[0-7]+", digits) else 16 if "x" in digits.lower() else 10)


def _checks(code: str, given: str, keys: list[int]) -> Iterator[Edit]:
    is_listed = " || ".join(f"({given}) == {key}UL" for key in keys)
    listed = f"the keys {', '.join(map(str, keys))}" if keys[1:] else f"only the key {keys[0]}"
    for start, end in dialect.device_bodies(code):
        if _MARK in (body := code[start:end]):
            note = f'::catemu::noteUnlistedKey({given}, "{listed}", {_has_else(body):d});'
            yield start, start, f"if (!({is_listed})) {note}"


def _has_else(body: str) -> bool:
    """Whether a chain of branches on the key ends in one that does something for any other. Inner ones do not count."""
    position = 0
    while branch := _IF.search(body, position):
        position = branch.end()
        if not (end := _keyed_branch_end(body, branch.start())):
            continue
        position = end
        other = _ELSE.match(body, end)
        if other and not _NOTHING.match(body, other.end()) and not _keyed_branch_end(body, other.end()):
            return True
    return False


def _keyed_branch_end(body: str, start: int) -> int:
    """Just past the first arm of the `if` that starts there, or 0 unless there is one that looks at the key."""
    if not (branch := _IF.match(body, start)):
        return 0
    position = dialect.closing(body, branch.end() - 1)
    if _MARK not in body[start:position]:
        return 0
    while mark := re.compile("[({;]").search(body, position):
        position = mark.end() if mark[0] == ";" else dialect.closing(body, mark.start())
        if mark[0] != "(":
            break
    return position
