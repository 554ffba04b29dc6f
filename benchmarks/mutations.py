"""Removes each piece of synchronisation from catgen's device code in turn, and sees whether the checker reports it.

Run it as python -m benchmarks.mutations [HEADER ...]. A set and its wait go together, since either alone is an easy
deadlock.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.attention import AttentionData
from catgen.oracle.inputs.usual import make_arrays
from catgen.resources import TEMPLATES

_CALL = re.compile(r"AscendC::((?:CrossCore)?(?:Set|Wait)Flag|PipeBarrier)<([^>]*)>\(([\w:]*).*\);")
_ORDER = re.compile(r"\bOrder<Event::\w+>")  # a set with its wait


class Mutation(NamedTuple):
    header: str
    what: str
    lines: frozenset[int]


class Probe(NamedTuple):
    """A kernel and a shape that give each core several tiles, so that every buffer is used again."""

    expr: str
    fields: dict[str, Any]
    shape: tuple[int, ...]  # without K, there is no matmul and the expression reads x


_BIAS = {"inputs": {"bias": {"dtype": "float32", "shape": "n"}}}
_TILES = {"l1_tile": (64, 64, 64), "l0_tile": (64, 64, 32)}
_ONE_CORE = {"cores": 1, "workspace_stages": 1}
_SPLIT = {"kind": "split_k", "splits": 5, "cores": 3}
_MAIN_LOOP = Probe("acc * 2", {"mmad": _TILES | {"unit_flag": False}, "kernel": _ONE_CORE}, (128, 128, 256))
_ON_CUBE = Probe("acc + bias", {"mmad": _TILES, "kernel": {"cores": 1}, **_BIAS}, (128, 128, 32))
_MANY_PASSES = Probe(
    "acc * 2", {"mmad": _TILES, "kernel": _ONE_CORE, "epilogue": {"compute_length": 256}}, (128, 64, 64)
)
_SPLIT_A2 = Probe("acc * 2", {"arch": "atlas_a2", "mmad": _TILES, "kernel": _SPLIT}, (64, 128, 320))
# Only A2 needs barriers between vector instructions.
_STOCK_A2 = {"arch": "atlas_a2", "epilogue": {"vf_fusion": False}}
_VECTORS = {"inputs": {"row": {"dtype": "int8", "shape": "n"}, "column": {"dtype": "float32", "shape": "m"}}}
_WITH_BACK = Probe("acc - row_max(acc)", {"arch": "atlas_a2", "mmad": _TILES, "kernel": {"cores": 2}}, (64, 256, 16))
# Its buffers are so small that its tables lie where the parts of K were added up.
_WITH_TABLES = Probe("rotate_pairs(acc)", _SPLIT_A2.fields | {"epilogue": {"compute_length": 64}}, _SPLIT_A2.shape)
_TABLES_IN_BACK = Probe("rotate_pairs(acc - row_max(acc))", {"kernel": {"cores": 1}}, (256, 256, 16))
_SHARED_ROWS = Probe("acc - row_max(acc)", {"arch": "atlas_a2", "kernel": {"cores": 2}}, (1, 65536, 16))
_A2 = {"arch": "atlas_a2", "kernel": {"cores": 1}}
_REPACKED = Probe("acc * 2", {"mmad": _TILES | {"repack": "both"}, "kernel": {"cores": 2}}, (250, 250, 1001))
_CHUNKS_A2 = _A2 | {"epilogue": {"compute_length": 256}}
_SHORT_ROWS = Probe("x - row_max(x * 2)", _CHUNKS_A2, (64, 40))
_WIDE_ROWS = Probe("x - row_max(x * 2)", _A2, (8, 200))
_TINY_ROWS = _WIDE_ROWS._replace(shape=(1500, 13))
_RAGGED_ROWS = _WIDE_ROWS._replace(shape=(4, 2045))
_CHUNKED_ROWS = Probe("row_max(x) * 2", _CHUNKS_A2, (2, 1024))
_ONLINE = Probe("row_max(x) * row_sum(exp(x - row_max(x)))", _A2, (2, 100_000))
_MOVES = (
    Probe("x * col_index()", _A2, (8, 64)),
    Probe("x * s", _A2 | {"inputs": {"s": {"dtype": "float16", "shape": "scalar", "on_device": True}}}, (8, 64)),
    Probe("even(x) * 2", _A2, (8, 64)),
    Probe("rotate_pairs(x) * 2", _A2, (8, 64)),
    Probe("x * c", _A2 | {"inputs": {"c": {"dtype": "float32", "period": 3}}}, (8, 96)),
    Probe("x * c", _A2 | {"inputs": {"c": {"dtype": "float32", "period": 8, "hold": 2}}}, (8, 96)),
)


def _quantised(dtype: str, scale: str, *block: int) -> dict[str, Any]:
    return {"dtype": dtype, "scale": {"dtype": scale, "block": block}}


_FP8 = {"a": _quantised("float8_e4m3fn", "float32", 1, 128), "b": _quantised("float8_e4m3fn", "float32", 128, 128)}
_FP8_BLOCKS = Probe("acc", _FP8 | {"kernel": {"cores": 1}}, (256, 256, 1024))
_FP8_SPLIT = Probe("acc", _FP8 | {"kernel": _SPLIT}, (256, 512, 2560))
_FP8_FRONT = _FP8_SPLIT._replace(expr="left(acc) * right(acc)")  # which reads the sum before any load of its own
_MX_FP4 = Probe("acc", {name: {"dtype": "float4_e2m1fn", "scale": "mx"} for name in "ab"}, (48, 16, 256))
_INT4 = Probe("acc * 2", {"b": _quantised("int4", "float16", 128, 1), "kernel": {"cores": 1}}, (16, 1024, 1024))
_WEIGHTS_A2 = tuple(
    Probe("acc", _A2 | {"a": {"dtype": a}, "b": b}, (16, 256, 512))
    for a, b in [
        ("bfloat16", _quantised("int4", "bfloat16", 128, 1) | {"offset": True, "layout": "column_major"}),
        ("float16", _quantised("float8_e4m3fn", "float16", 128, 1)),
        ("float16", _quantised("int4", "float32", 128, 1)),
        ("bfloat16", _quantised("int4", "bfloat16", 128, 1)),
        ("int8", {"dtype": "int4"}),
    ]
)
_ATTENTION = {"dtype": "float16", "heads": 1, "head_dim": 32}
_BY_HEAD = {"inputs": {"slope": {"dtype": "float32", "shape": "head"}}}
_BIASED = {"score": "s - slope * (q_index - kv_index)", "mask": "kv_index <= q_index"}
_ATTEND = tuple(
    Probe("acc", {"arch": arch, "attention": _ATTENTION | table, "kernel": {"cores": cores}} | inputs, shape)
    for table, inputs, cores, shape in [
        (_BIASED, _BY_HEAD, 1, (1, 400, 720)),
        ({"mask": _BIASED["mask"]}, {}, 6, (2, 128, 700)),  # cut into parts
        ({}, {}, 3, (2, 128, 2304)),  # two parts for each core
        (_BIASED, _BY_HEAD, 1, (2, 520, 20)),  # tiles that keep nothing
        ({"head_dim": 512}, {}, 1, (1, 129, 2100)),  # totals that UB cannot hold, and a short tile before a whole one
        ({"head_dim": 512, "mask": _BIASED["mask"]}, {}, 1, (2, 260, 20)),
    ]
    for arch in ("atlas_a2", "ascend950")
)
PROBES = {
    **{f"attention/{name}.hpp": _ATTEND for name in ("cube", "vector", "softmax", "parts", "kernel")},
    "flags.hpp": _ATTEND,
    "block_scaled_loop.hpp": (_FP8_BLOCKS, _FP8_SPLIT, _FP8_FRONT),
    "narrow_steps.hpp": (_MX_FP4,),
    "weights/converter.hpp": (_INT4,),
    "weights/load.hpp": (_INT4,),
    "weights/through_gm.hpp": _WEIGHTS_A2,
    "main_loop.hpp": (_MAIN_LOOP, _ON_CUBE),
    "epilogue_driver.hpp": (_MANY_PASSES,),
    "partial_sums.hpp": (_SPLIT_A2,),
    "repack.hpp": (_REPACKED,),
    "matmul/cube.hpp": (_MAIN_LOOP, _SPLIT_A2, _REPACKED),
    "matmul/vector.hpp": (_MAIN_LOOP, _SPLIT_A2, _REPACKED, _WITH_BACK, _TABLES_IN_BACK),
    "matmul_kernel.hpp": (_MAIN_LOOP, _ON_CUBE),
    "rows/driver.hpp": (_WITH_BACK, _SHARED_ROWS, _SHORT_ROWS, _CHUNKED_ROWS, _ONLINE),
    **dict.fromkeys(("rows/broadcast.hpp", "rows/reduce.hpp"), (_SHORT_ROWS, _WIDE_ROWS, _TINY_ROWS, _RAGGED_ROWS)),
    "rows/moves.hpp": (_WITH_TABLES, *_MOVES),
    "row_output.hpp": (_WITH_TABLES,),
    "evg/broadcast.hpp": (Probe("acc * row + column", _STOCK_A2 | _VECTORS, (32, 64, 16)),),
    "evg/compute.hpp": (Probe("where(acc > 0, 2 / acc, acc)", _STOCK_A2, (32, 64, 16)),),
    "evg/reduce.hpp": tuple(Probe(f"{axis}_sum(acc)", _STOCK_A2, (32, 256, 16)) for axis in ("col", "row")),
}
# Barriers whose removal is no race, by a part of their line.
_LEFT_OUT = {
    # Atomic sums in any order are legal. These make every run give the same bits.
    ("evg/reduce.hpp", "PipeBarrier<PIPE_MTE3>"),
    ("rows/column_totals.hpp", "PipeBarrier<PIPE_MTE3>"),
    # The flags on each side give the same order, in every probe tried.
    ("outputs.hpp", "PipeBarrier<PIPE_ALL>"),
    ("matmul/vector.hpp", "the sums lay UB out anew"),
    ("matmul/vector.hpp", "whatever follows lays UB out anew"),
    ("attention/kernel.hpp", "PipeBarrier<PIPE_ALL>"),  # it drains the pipes, and nothing follows
    # What follows these happens to start with a barrier of its own, or with other buffers.
    *((f"attention/{name}.hpp", "whatever follows") for name in ("softmax", "vector", "parts")),
    # It matters where a short tile follows a whole one, which takes a second band of streams, and so 48 MB of K and V.
    ("attention/vector.hpp", "earlier steps' products have been read"),
    # These run only on the 950, which orders vector instructions by itself.
    ("rows/windows.hpp", "PipeBarrier<PIPE_V>"),
}


def mutations() -> Iterator[Mutation]:
    folder = TEMPLATES / "device/catgen"
    for path in sorted(folder.rglob("*.hpp")):
        header = path.relative_to(folder).as_posix()
        groups: dict[str, set[int]] = {}
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if any(header == its_header and text in line for its_header, text in _LEFT_OUT):
                continue
            if order := _ORDER.search(line):
                groups[f"{order[0]} on line {number}"] = {number}
            elif call := _CALL.search(line):
                name, parameters, flag = call.groups()
                if name == "PipeBarrier":
                    what = f"PipeBarrier<{parameters}> on line {number}"
                elif name.startswith("CrossCore"):
                    what = f"cross-core flag {flag}"
                else:
                    what = f"flag {parameters.removeprefix('Event::')}" + (f" {flag}" if flag.isupper() else "")
                groups.setdefault(what, set()).add(number)
        yield from (Mutation(header, what, frozenset(lines)) for what, lines in groups.items())


def findings_after(mutation: Mutation) -> set[str]:
    """The kinds of finding that the first probe to notice the mutation gives."""
    for probe in PROBES[mutation.header]:
        half = {"dtype": "float16"}
        inputs = {"x": half} | probe.fields.get("inputs", {})
        fields = {"a": half, "b": half} | probe.fields if len(probe.shape) == 3 else probe.fields | {"inputs": inputs}
        fields = probe.fields if "attention" in fields else fields
        spec = catgen.Spec(name="probe", outputs={"d": half | {"expr": probe.expr}}, **fields)
        case = Case("probe", probe.shape)
        arrays = AttentionData(spec.program).arrays(case) if spec.attention else make_arrays(spec.program, case)
        with tempfile.TemporaryDirectory() as scratch:
            project = catgen.generate(spec, Path(scratch, "probe"))
            header = project / "catgen" / mutation.header
            lines = enumerate(header.read_text().splitlines(), 1)
            header.write_text("\n".join("" if number in mutation.lines else line for number, line in lines))
            if mutation.what.startswith("cross-core"):  # its other end may be in the header of the other kind of core
                calls = rf"AscendC::CrossCore.*\({mutation.what.split()[-1]}\b.*\);"
                for other in header.parent.glob("*.hpp"):
                    other.write_text(re.sub(calls, "", other.read_text()))
            with catgen.compile(project) as kernel:
                if findings := kernel.run(arrays).findings:
                    return {finding.kind for finding in findings}
    return set()


def main() -> None:
    headers = sys.argv[1:] or list(PROBES)
    if unknown := [header for header in headers if header not in PROBES]:
        sys.exit(f"There are no probes for {', '.join(unknown)}. The headers are {', '.join(PROBES)}.")
    if noisy := [header for header in headers if findings_after(Mutation(header, "nothing", frozenset()))]:
        sys.exit(f"The probes of {', '.join(noisy)} have findings with nothing removed.")
    reported = []
    for mutation in (mutation for mutation in mutations() if mutation.header in headers):
        kinds = findings_after(mutation)
        reported.append(bool(kinds))
        print(f"{mutation.header:<24}{mutation.what:<46}{', '.join(sorted(kinds)) or 'NOT REPORTED'}", flush=True)
    print(f"{sum(reported)} of {len(reported)} removals are reported.")
    sys.exit(not all(reported))


if __name__ == "__main__":
    main()
