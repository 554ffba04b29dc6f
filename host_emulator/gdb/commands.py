"""What `catgen run --debug` adds to gdb. It reads the words that src/host/debugger.cpp keeps, and calls nothing."""

import json
from pathlib import Path

import gdb

API = Path(__file__).resolve().parents[1] / "include"
SHOWN = 16  # elements, by default
GM = 7  # in catemu::Space


def core():
    return gdb.parse_and_eval("(char*)&catemu_core").string() or "the host"


def as_tensor(value):
    """The value, through any reference, if it is a tensor."""
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    name = value.type.strip_typedefs().unqualified().tag or ""
    return value if name.startswith(("AscendC::LocalTensor<", "AscendC::GlobalTensor<")) else None


def describe(tensor, count=SHOWN):
    address, element = tensor["address"], tensor.type.strip_typedefs().template_argument(0)
    space, offset = int(address["space"]), int(address["offset"])
    if space == GM:
        start = int(address["origin"])
    elif 0 <= space < GM:
        start = int(gdb.parse_and_eval(f"((unsigned long*)&catemu_memories)[{space}]"))
        count = min(count, max(int(address["end"]) - offset, 0) // element.sizeof)
    else:
        return "a tensor with no memory"
    data = gdb.Value(start + offset).cast(element.pointer())
    place = str(address["space"]).rpartition(":")[2]
    values = []
    try:
        values.extend(number(data[index]) for index in range(count))
    except gdb.MemoryError:
        values.append("<no memory from here on>")
    return f"{element} at byte {offset} of {place}: {{{', '.join(values)}}}"


def number(value):
    kind = value.type.strip_typedefs()
    if kind.tag == "bfloat16_t":
        return f"{float(gdb.Value((int(value['bits']) << 16).to_bytes(4, 'little'), gdb.lookup_type('float'))):g}"
    return str(int(value)) if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR) else str(value)


class TensorPrinter:
    def __init__(self, tensor):
        self.tensor = tensor

    def to_string(self):
        return describe(self.tensor)


class Tensor(gdb.Command):
    """tensor EXPRESSION[, COUNT]: prints a LocalTensor's or a GlobalTensor's elements."""

    def invoke(self, text, _):
        expression, comma, count = text.rpartition(",")
        expression, count = (expression, int(count)) if comma and count.strip().isdecimal() else (text, SHOWN)
        tensor = as_tensor(gdb.parse_and_eval(expression))
        if tensor is None:
            raise gdb.GdbError(f"{expression} is neither a LocalTensor nor a GlobalTensor")
        print(describe(tensor, count))


class Core(gdb.Command):
    """core: says which core runs now. A breakpoint can ask too: break FILE:LINE if $_core("vector core 3")"""

    def invoke(self, *_):
        print(core())


class IsCore(gdb.Function):
    """$_core(NAME): whether that core runs now."""

    def invoke(self, name):
        return core() == name.string()


def is_users(line):
    path = line.symtab and Path(line.symtab.fullname())
    return bool(path) and path.is_file() and not path.resolve().is_relative_to(API)


def on_stop(event):
    if gdb.newest_frame().name() == "catemu_finding":
        finding = json.loads(gdb.parse_and_eval("(char*)$rdi").string())
        print(f"{finding['severity']}[{finding['kind']}]: {finding['message']}")
        for site in finding["sites"]:
            for line in list(filter(is_users, map(gdb.find_pc_line, site["stack"])))[:1]:
                print(f"  --> {line.symtab.fullname()}:{line.line}: {site['note']}".rstrip(": "))
        frame = gdb.newest_frame()
        while frame and not is_users(frame.find_sal()):
            frame = frame.older()
        if frame:
            frame.select()
            gdb.execute("frame")
    print(f"[on {core()}]")


Tensor("tensor", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
Core("core", gdb.COMMAND_STATUS)
IsCore("_core")
gdb.pretty_printers.append(lambda value: None if as_tensor(value) is None else TensorPrinter(as_tensor(value)))
gdb.events.stop.connect(on_stop)
for command in (
    "set breakpoint pending on",
    "set environment CATEMU_DEBUGGED=1",
    "handle SIGFPE SIGSEGV SIGBUS SIGABRT SIGILL nostop noprint pass",  # each becomes a finding
    "skip -rfunction ^(AscendC|catemu)::",
    "break catemu_finding",
):
    gdb.execute(command, to_string=True)
print("catgen: set breakpoints, then `run`. It stops at each new finding. See `help core` and `help tensor`.")
