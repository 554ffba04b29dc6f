"""Predicted speed of generated kernels, as a multiple of the measured speed of CANN's operators.

python -m benchmarks.against_cann [TASK[:CASE,CASE] ...] [--chip 910B2|950PR] [--even] [--tuned] [--brief]

Kernels are designed on the odd cases. The even ones are for the final figure.
"""

import argparse
import csv
import itertools
import json
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import catgen
from benchmarks.cann_tasks import TASKS, Array
from benchmarks.timing import print_header, print_row
from catgen.hardware.chips import chip_named
from catgen.ir.signature import shape_text

_TIMES = Path(__file__).parent / "data/cann_times.csv"
_CHIPS = ("910B2", "950PR")


class Result(NamedTuple):
    """Each figure is a multiple of CANN's speed."""

    task: str
    chip: str
    is_counted: bool  # CANN took one launch, so its time has no change of layout
    plain: float
    tuned: float
    ceiling: float


def _rows(asked: Sequence[str], even: bool) -> Iterator[dict[str, str]]:
    rows = list(csv.DictReader(_TIMES.read_text().splitlines()))
    for task, _, cases in (word.partition(":") for word in asked or TASKS):
        for row in rows:
            if row["task"] == task and (row["case"] in cases.split(",") if cases else int(row["case"]) % 2 != even):
                yield row


def _run(row: dict[str, str], chip: str, tune: bool, brief: bool) -> Result:
    shapes, attributes = json.loads(row["shapes"]), json.loads(row["attributes"])
    arrays = [shape and Array(shape, dtype) for shape, dtype in zip(shapes, row["dtypes"].split(), strict=False)]
    spec = catgen.Spec(name=row["task"], arch=chip_named(chip).arch.name, **TASKS[row["task"]](*arrays, **attributes))
    ends = attributes.get("group_list")
    groups = ends and [end - start for start, end in itertools.pairwise([0, *ends])]
    plain = catgen.profile(spec, chip=chip, group_sizes=groups)
    tuned = catgen.profile(catgen.tune(spec, chip=chip).spec, chip=chip, group_sizes=groups) if tune else plain
    cann, bound = (float(row[f"{column}_{chip.lower()}"]) for column in ("us", "bound"))
    result = Result(row["task"], chip, row["kernels"] == "1", cann / plain.time_us, cann / tuned.time_us, cann / bound)
    if not brief:
        case = (row["task"], row["case"], chip, shape_text(spec.shape or ()), row["dtypes"].split()[0])
        times = (f"{time:.1f}" for time in (cann, bound, plain.time_us))
        print_row(*case, *times, result.plain, result.tuned, plain.longest.bottleneck)
    return result


def _means(results: Sequence[Result]) -> list[object]:
    if not results:
        return [0, "", "", ""]
    figures = zip(*((result.plain, result.tuned, result.ceiling) for result in results), strict=True)
    return [len(results), *map(statistics.geometric_mean, figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--chip", choices=_CHIPS)
    for flag in ("--even", "--tuned", "--brief"):
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    chips = [options.chip] if options.chip else _CHIPS
    if not options.brief:
        print_header(
            "Task", "Case", "Chip", "Shape", "Type", "CANN us", "Bound us", "Ours us", "Speed", "Tuned", "Limit"
        )
    results = [
        _run(row, chip, options.tuned, options.brief)
        for chip in chips
        for row in _rows(options.tasks, options.even)
        if row[f"us_{chip.lower()}"]
    ]
    print()
    print_header("Task", *(title for chip in chips for title in (f"{chip}: cases", "Speed", "Tuned", "Ceiling")))
    counted = [result for result in results if result.is_counted]
    lines = {task: [result for result in counted if result.task == task] for task in TASKS} | {"All": counted}
    for task in TASKS:
        lines[f"{task}, not counted"] = [result for result in results if result.task == task and not result.is_counted]
    for title, some in lines.items():
        if some:
            print_row(title, *(cell for chip in chips for cell in _means([it for it in some if it.chip == chip])))


if __name__ == "__main__":
    main()
