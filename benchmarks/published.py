"""The published timings that a spec can express, each as a spec, a chip and a shape."""

import csv
from dataclasses import dataclass
from pathlib import Path

from catgen import Spec
from catgen.hardware.chips import Chip, chip_named, choose_chip
from catgen.spec import parse_shape

TIMINGS = Path(__file__).parent / "data/published_timings.csv"
# Kernels that work in a way for which a spec has no key.
_FOREIGN_OPTIONS = {"suspect", "B_nd2nz_on_aiv"}
_FOREIGN_EXAMPLES = {"44", "34_single_core_splitk"}
_LAYOUTS = {"row": "row_major", "col": "column_major", "zN": "zN"}
_EPILOGUES = {"": "acc", "relu": "relu(acc)", "gelu_tanh": "gelu_tanh(acc)", "dequant": "acc * channel * token"}


@dataclass(frozen=True)
class Row:
    name: str
    spec: Spec
    chip: Chip
    shape: tuple[int, int, int]
    measured_us: float

    @property
    def series(self) -> str:
        return self.name.partition(".")[0]


def expressible_rows() -> list[Row]:
    rows = []
    with TIMINGS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            options = dict(option.partition("=")[::2] for option in row["options"].split(";"))
            foreign = _FOREIGN_OPTIONS & set(options) or options.get("example") in _FOREIGN_EXAMPLES
            # The tile order called ASWT is let pass where it is not what its series compares.
            if options["metric"] == "task" and row["l0_tile"] and not foreign and not row["id"].endswith(".aswt"):
                chip, shape = _chip(row), (int(row["m"]), int(row["n"]), int(row["k"]))
                spec = _spec(row, options, chip, shape)
                rows.append(Row(row["id"], spec, chip, shape, float(row["duration_us"])))
    return rows


def _chip(row: dict[str, str]) -> Chip:
    """Where a page names no chip, or only its family, the number of cores tells, or the tuner's clock."""
    cores = int(row["cores"]) if row["cores"] else None
    name = row["chip"] or ("910B2" if row["id"].startswith("ct_tuner") else "Atlas A2")
    name = {("Atlas A2", 20): "910B3", ("Atlas A2", 4): "910B3", ("Ascend950PR", 28): "950PR_9579"}.get(
        (name, cores), name
    )
    return choose_chip(chip_named(name).arch, name, cores)


def _spec(row: dict[str, str], options: dict[str, str], chip: Chip, shape: tuple[int, int, int]) -> Spec:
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
