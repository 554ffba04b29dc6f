"""A row program in words."""

from collections import Counter
from collections.abc import Sequence

from catgen.vector.fusion import Fused
from catgen.vector.row_program import Phase, RowProgram


def sections(program: RowProgram) -> dict[str, Sequence[str]]:
    chunk, kept = program.longest_chunk, program.longest_kept_row
    passes = sum(bool(phase.steps or phase.stores) for phase in program.phases[2::2])
    rows = [f"A core takes up to {chunk:,} elements at a time: many short rows, or a chunk of a long one."]
    if (reads := passes - bool(program.online)) > 1:
        rows.append(f"A row of up to about {kept:,} columns is read once, and a longer one {reads} times.")
    if program.packed:
        rows.append(f"Rows of up to {program.packed} columns are packed, so that several share a register.")
    pitch = chunk // program.narrowest.divisor
    sizes = [
        (array.name, array.bytes(1, pitch, 1, program.skew(array)), array.life.name.lower()) for array in program.arrays
    ]
    sizes += [("used", program.bytes(1, pitch), ""), ("available", program.capacity, "")]
    width = max(len(name) for name, _, _ in sizes)
    return {
        "Phases": [f"{_title(at)}: {text}" for at, phase in enumerate(program.phases) if (text := _work(phase))],
        "Rows": rows,
        f"UB, for one row of {chunk:,}": [
            f"{name:<{width}}  {size:>7} bytes  {life}".rstrip() for name, size, life in sizes
        ],
    }


def _title(number: int) -> str:
    if number == 0:
        return "for each column"
    if number == 1:
        return "for each row, at the start"
    return f"for each row, after pass {number // 2}" if number % 2 else f"pass {number // 2}"


def _work(phase: Phase) -> str:
    kinds: Counter[str] = Counter()
    for step in phase.steps:
        kinds.update(["vector function"] * len(step.program.functions) if isinstance(step, Fused) else [step.op])
    parts = {
        "loads": dict.fromkeys(node.attr.name for node in phase.loads),
        "runs": [f"{name} x {count}" if count > 1 else name for name, count in kinds.items()],
        "stores": dict.fromkeys(output.name for output, _ in phase.stores),
    }
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in parts.items() if names)
