"""The code with which a loop accesses numbers by itself, within a window that the runtime has opened for it.

See catemu::RawWindow. A call for each access would take several times as long.
"""

import re
from collections.abc import Iterator

from catgen.emulator.native.ir import NAME
from catgen.emulator.native.probes import UNSET_BYTE, Access, Body, bytes_of

_WINDOW = "{ ptr, i64, ptr, i64, i64, i64, i64 }"
_LOW, _COUNT, _TOUCHED, _BASE, _BASE_MASK, _CHANGED_BITS, _LOOKALIKE_BITS = range(7)
_NUMBERS = ("i8", "i16", "i32", "i64", "half", "float", "double", "ptr")
_LABEL = re.compile(rf"({NAME}):")
DEFINITIONS = f"@catemu.closed = private constant {_WINDOW} zeroinitializer\n"


class Windows:
    def __init__(self, body: Body) -> None:
        self._body = body
        self._labels = {number: f"%{found[1]}" for number, found in enumerate(map(_LABEL.match, body.lines)) if found}
        self._in_loops = set(self._lines_of_scalar_loops())
        self._new_ends: dict[str, str] = {}  # for each block that has been split, its last part

    def suits(self, number: int, access: Access) -> bool:
        return number in self._in_loops and access.type in _NUMBERS and not access.is_volatile

    def rewrite(self, number: int, access: Access, base: str, call: str, scratch: str) -> None:
        """Outside the window `call` makes the access, by way of `scratch`."""
        body, code = self._body, _Code(self._body, number, access)
        kept, inside, outside, done = map(body.fresh_name, ("window", "inside", "outside", "done"))
        body.after[0] += [f"  {kept} = alloca ptr", f"  store ptr @catemu.closed, ptr {kept}"]
        window = code.value(f"load ptr, ptr {kept}")
        index = code.index_in(window)
        code.add(f"br i1 {code.is_inside(window, index, base)}, label {inside}, label {outside}")
        code.begin(inside)
        flag = code.value(f"getelementptr i8, ptr {code.field(window, _TOUCHED, 'ptr')}, i64 {index}")
        code.add(f"store i8 1, ptr {flag}")
        there = code.value(f"load {code.bits}, ptr {access.pointer}")
        if access.is_load:
            code.add(f"br i1 {code.may_look_unset(window, there)}, label {outside}, label {done}")
            code.begin(outside)
            code.add(f"store ptr {code.value(f'{call} cold')}, ptr {kept}")
            fetched = code.value(f"load {code.bits}, ptr {scratch}")
            code.add(f"br label {done}")
            code.begin(done)
            either = code.value(f"phi {code.bits} [ {there}, {inside} ], [ {fetched}, {outside} ]")
            cast = "inttoptr" if access.type == "ptr" else "bitcast"
            body.lines[number] = body.at(number, f"{access.value} = {cast} {code.bits} {either} to {access.type}")
        else:
            code.store(window, there)
            code.add(f"br label {done}")
            code.begin(outside)
            code.add(f"store {access.type} {access.value}, ptr {scratch}")
            code.add(f"store ptr {code.value(f'{call} cold')}, ptr {kept}")
            code.add(f"br label {done}")
            body.lines[number] = f"{done[1:]}:"
        self._new_ends[self._labels[max(line for line in self._labels if line < number)]] = done

    def finish(self) -> None:
        """A phi names the blocks that lead to it."""

        def renamed(arm: re.Match[str]) -> str:
            return f"{self._new_ends.get(arm[1], arm[1])} ]"

        for number, line in enumerate(self._body.lines if self._new_ends else ()):
            if " = phi " in line:
                self._body.lines[number] = re.sub(rf"(%{NAME}) \]", renamed, line)

    def _lines_of_scalar_loops(self) -> Iterator[int]:
        """Any call of the API would close the windows, so loops that may make one are left as they are."""
        starts: dict[str, int] = {}  # of the blocks since the last such call
        for number, line in enumerate(self._body.lines):
            if number in self._labels:
                starts[self._labels[number]] = number
            elif "call " in line and "@_Z" in line:
                starts.clear()
            elif line.startswith("  br "):
                for target in re.findall(rf"label (%{NAME})", line):
                    yield from range(starts.get(target, number), number)


class _Code:
    """Instructions that go before an access."""

    def __init__(self, body: Body, number: int, access: Access) -> None:
        self._body, self._number, self._access, self._size = body, number, access, bytes_of(access.type)
        self.bits = f"i{8 * self._size}"

    def add(self, instruction: str) -> None:
        self._body.before[self._number].append(self._body.at(self._number, instruction))

    def value(self, instruction: str) -> str:
        self.add(f"{(result := self._body.fresh_name('own'))} = {instruction}")
        return result

    def begin(self, block: str) -> None:
        self._body.before[self._number].append(f"{block[1:]}:")

    def field(self, window: str, index: int, type: str = "i64") -> str:
        return self.value(f"load {type}, ptr {self._place(window, index)}")

    def index_in(self, window: str) -> str:
        """By a rotation, so that a misaligned pointer is far outside."""
        address = self.value(f"ptrtoint ptr {self._access.pointer} to i64")
        offset = self.value(f"sub i64 {address}, {self.field(window, _LOW)}")
        if not (shift := self._size.bit_length() - 1):
            return offset
        whole, rest = self.value(f"lshr i64 {offset}, {shift}"), self.value(f"shl i64 {offset}, {64 - shift}")
        return self.value(f"or i64 {whole}, {rest}")

    def is_inside(self, window: str, index: str, base: str) -> str:
        origin = self.value(f"and i64 {self.value(f'ptrtoint ptr {base} to i64')}, {self.field(window, _BASE_MASK)}")
        has_base = self.value(f"icmp eq i64 {origin}, {self.field(window, _BASE)}")
        return self.value(f"and i1 {has_base}, {self.value(f'icmp ult i64 {index}, {self.field(window, _COUNT)}')}")

    def may_look_unset(self, window: str, number: str) -> str:
        """Whether it may have more bytes of the pattern in a row than the runtime has seen in real data."""
        ones = int.from_bytes(b"\1" * self._size)
        wide = number if self._size == 8 else self.value(f"zext {self.bits} {number} to i64")
        differences = self.value(f"xor i64 {wide}, {ones * UNSET_BYTE}")
        borrows, inverse = self.value(f"sub i64 {differences}, {ones}"), self.value(f"xor i64 {differences}, -1")
        matches = self.value(f"and i64 {self.value(f'and i64 {borrows}, {inverse}')}, {ones << 7}")
        later = self.value(f"lshr i64 {matches}, {self.field(window, _LOOKALIKE_BITS)}")
        return self.value(f"icmp ne i64 {self.value(f'and i64 {matches}, {later}')}, 0")

    def store(self, window: str, old: str) -> None:
        access, place = self._access, self._place(window, _CHANGED_BITS)
        cast = "ptrtoint" if access.type == "ptr" else "bitcast"
        new = self.value(f"{cast} {access.type} {access.value} to {self.bits}")
        changed, earlier = self.value(f"xor {self.bits} {old}, {new}"), self.value(f"load {self.bits}, ptr {place}")
        self.add(f"store {self.bits} {self.value(f'or {self.bits} {earlier}, {changed}')}, ptr {place}")
        self.add(f"store {self.bits} {new}, ptr {access.pointer}")

    def _place(self, window: str, field: int) -> str:
        return self.value(f"getelementptr {_WINDOW}, ptr {window}, i32 0, i32 {field}")
