"""The published timings, each with its chip and, where a spec can express its kernel, that spec."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

from catgen import Spec
from catgen.hardware.chips import Chip, chip_named, choose_chip
from catgen.spec import parse_shape

TIMINGS = Path(__file__).parent / "data/published_timings.csv"
# Kernels that work in a way for which a spec has no key.
_FOREIGN_OPTIONS = {"B_nd2nz_on_aiv"}
_FOREIGN_EXAMPLES = {"44", "34_single_core_splitk"}
_LAYOUTS = {"row": "row_major", "col": "column_major", "zN": "zN"}
_EPILOGUES = {"": "acc", "relu": "relu(acc)", "gelu_tanh": "gelu_tanh(acc)", "dequant": "acc * channel * token"}


@dataclass(frozen=True)
class Row:
    name: str
    family: str
    chip: Chip
    measured_us: float
    pipes_us: dict[str, float]  # a core's mean time in "vec" and "scalar", where those are published
    repeats: float  # how many times the traced problem goes into the timed one
    shape: tuple[int, ...]
    stand_in: Spec | None  # catgen's kernel with the row's tiles

    @property
    def series(self) -> str:
        return self.name.partition(".")[0]


def timed_rows() -> list[Row]:
    """Those that give a whole task's time, on a page that does not contradict itself."""
    rows = []
    with TIMINGS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            options = dict(option.partition("=")[::2] for option in row["options"].split(";"))
            if options["metric"] == "task" and "suspect" not in options:
                rows.append(_row(row, options))
    return rows


def _row(row: dict[str, str], options: dict[str, str]) -> Row:
    chip, shape = _chip(row), tuple(int(row[axis]) for axis in "mnk" if row[axis])
    # The scalar time of the Matmul API is that of Huawei's library, which does not run here.
    pipes = ("vec",) if options.get("api") == "Matmul" else ("vec", "scalar")
    pipes_us = {pipe: float(options[f"{pipe}_us"]) for pipe in pipes if f"{pipe}_us" in options}
    repeats = shape[0] * shape[1] / math.prod(parse_shape(options["traced_at"])) if "traced_at" in options else 1
    is_foreign = _FOREIGN_OPTIONS & set(options) or options.get("example") in _FOREIGN_EXAMPLES
    # The tile order called ASWT is let pass where it is not what its series compares.
    has_spec = row["l0_tile"] and row["op"].startswith("matmul") and not is_foreign and not row["id"].endswith(".aswt")
    stand_in = _spec(row, options, chip, shape) if has_spec else None
    return Row(row["id"], _family(row), chip, float(row["duration_us"]), pipes_us, repeats, shape, stand_in)


def _family(row: dict[str, str]) -> str:
    if "matmul" in row["op"]:
        return "low-bit matmul" if row["dtype"].startswith(("int", "mx")) else "matmul"
    return "attention" if row["op"] == "attention" else "copy" if row["op"].startswith("copy") else "vector"


def _chip(row: dict[str, str]) -> Chip:
    """Where a page names no chip, or only its family, the number of cores tells, or the tuner's clock."""
    cores = int(row["cores"]) if row["cores"] else None
    name = row["chip"].partition("/")[0] or ("910B2" if row["id"].startswith("ct_tuner") else "Atlas A2")
    chip = chip_named(
        {"Atlas A2": {20: "910B3", 4: "910B3"}, "Ascend950PR": {28: "950PR_9579", 56: "950PR_9579"}}.get(name, {}).get(
            cores, name
        )
    )
    return choose_chip(chip.arch, chip.name, cores if "matmul" in row["op"] else None)


def _spec(row: dict[str, str], options: dict[str, str], chip: Chip, shape: tuple[int, ...]) -> Spec:
    dtype, _, out = row["dtype"].partition("->")
    layouts = dict(part.split("=") for part in row["layout"].split(";") if part)
    if row["id"].startswith("ct_fixpipe"):
        layouts["B"] = "col"  # as in the sample's source
    epilogue = row["op"].partition("+")[2]
    in_ub = "via_ub" in options or options.get("example") == "46"
    offset, _, direction = options.get("swizzle", f"3x{int(shape[0] <= shape[1])}").partition("x")
    return Spec(
        name="published",
        arch=chip.arch.name,
        a={"dtype": dtype},
        b={"dtype": dtype, "layout": "zN" if "B_nz" in options else _LAYOUTS[layouts.get("B", "row")]},
        inputs={"channel": {"dtype": "float32", "shape": "n"}, "token": {"dtype": "float32", "shape": "m"}}
        if epilogue == "dequant"
        else {},
        outputs={"d": {"dtype": out or ("float16" if dtype == "int8" else dtype), "expr": _EPILOGUES[epilogue]}},
        mmad=_main_loop(row, options, chip, 1 if dtype == "int8" else 2),
        epilogue={"workspace": "ub"} if in_ub else {"workspace": "gm"} if "via_gm" in options else {},
        kernel={
            "kind": "stream_k" if "streamk" in options else "split_k" if options.get("example") == "52" else "basic",
            "swizzle_offset": int(offset),
            "swizzle_direction": int(direction),
        },
    )


def _main_loop(row: dict[str, str], options: dict[str, str], chip: Chip, element_bytes: int) -> dict[str, object]:
    m, n, k = parse_shape(row["l0_tile"])
    mmad: dict[str, object] = {
        "l0_tile": (m, n, k),
        "k_stagger": bool({"shuffle_k", "enableKdimReorderLoad"} & set(options)),
    }
    if row["l1_tile"]:
        l1_k = int(row["l1_tile"].replace("/", "x").split("x")[-1])  # of B, where A has its own
        single = options.get("depthA1") == "1" or 2 * (m + n) * l1_k * element_bytes > chip.arch.l1
        mmad |= {"l1_tile": (m, n, l1_k), "l1_stages": 1 if single else 2}
    elif "depthA1" in options:
        mmad["l1_tile"] = (m, n, k * int(options["depthA1"]) // 2)
    if 2 * max(m, n) * k * element_bytes > chip.arch.l0a:
        mmad["l0_stages"] = 1
    if options.get("api") != "catlass":  # whose samples have it wherever it is legal, as the plan does
        mmad["unit_flag"] = "unitflag" in options
    return mmad
