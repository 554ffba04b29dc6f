"""Turns a kind of remedy into keys that a spec can take. The plan itself says which it accepts."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from catgen.base.errors import InputError, SpecError
from catgen.base.integers import round_up
from catgen.hardware.arch import FRACTAL_ROWS
from catgen.ir.axes import Sizes
from catgen.ir.signature import shape_text
from catgen.kernels import Plan, plan_for
from catgen.kernels.variants import Variants
from catgen.spec import Spec

Remedy = Literal[
    "stagger", "repack", "larger tile", "smaller tile", "split", "buffers", "block", "accumulators", "fusion", "ub"
]
Change = Mapping[str, Any]  # values by key, such as "mmad.l1_tile"
_LEAST_GAIN = 0.02
_LEAST_GAIN_OF_A_SHAPE = 0.1
_UNSEEN_BY_ESTIMATES = ("fusion", "stagger")
_SWITCHES: dict[Remedy, list[Change]] = {
    "stagger": [{"mmad.k_stagger": True}],
    "repack": [{"mmad.repack": operands} for operands in ("a", "b", "both")],
    "split": [{"kernel.tail_cut": True}, {"kernel.tail_split": True}, {"kernel.kind": "split_k"}],
    "buffers": [{"mmad.l1_stages": stages} for stages in (2, 3, 4)],
    "accumulators": [{"mmad.l0c_stages": 2}],
    "fusion": [{"epilogue.vf_fusion": True}],
    "ub": [{"epilogue.workspace": "ub"}],
}


def keys_for(remedy: Remedy, plan: Plan, sizes: Sizes) -> str | None:
    """As TOML: the change that gains most by the plan's estimate, or the first legal one if there is no estimate."""
    now_us, options = plan.estimate_us(sizes), []
    for change in _changes(remedy, plan, sizes):
        if changed := _with(plan, change, sizes):
            options.append((changed.estimate_us(sizes) or 0, change))
    if not options:
        return None
    then_us, change = min(options, key=lambda option: option[0])
    if now_us and then_us > now_us * (1 if remedy in _UNSEEN_BY_ESTIMATES else 1 - _LEAST_GAIN):
        return None
    return _as_toml(change)


def typical_keys(spec: Spec, plan: Plan, sizes: Sizes) -> str | None:
    """As TOML: what makes these sizes typical ones, if the plan for them gains enough to be worth a variant."""
    shape, stack = spec.signature.shape(sizes), spec.program.stack
    change: dict[str, Any] = {}
    if not spec.schedule.shape:
        change["shape"] = shape_text(shape)
    elif all(schedule.shape != shape for schedule in spec.schedules):
        change["shapes"] = [shape_text(it) for it in (*spec.shapes, shape)]
    if stack and not spec.program.attention and stack.extent(sizes) != (spec.count or 1):
        change["count"] = stack.extent(sizes)
    if not change or not (now_us := plan.estimate_us(sizes)):
        return None
    try:
        variants = Variants(spec.model_copy(update=change))
    except SpecError:
        return None
    then_us = variants.plans[variants.pick(sizes)].estimate_us(sizes)
    return _as_toml(change) if then_us and then_us < now_us * (1 - _LEAST_GAIN_OF_A_SHAPE) else None


def _as_toml(change: Change) -> str:
    return ", ".join(f"{key} = {json.dumps(value)}" for key, value in change.items())


def _with(plan: Plan, change: Change, sizes: Sizes) -> Plan | None:
    """None if the spec would be refused, or would give the same kernel."""
    schedule = plan.given
    for name, value in change.items():
        section, _, key = name.partition(".")
        schedule = schedule.changed(**{section: {key: value}})
    try:
        changed = plan_for(plan.program, schedule)
        changed.check(sizes)
    except (SpecError, InputError):
        return None
    is_same = changed.explain(sizes) == plan.explain(sizes) and changed.summary == plan.summary
    return None if is_same else changed


def _changes(remedy: Remedy, plan: Plan, sizes: Sizes) -> Iterator[Change]:
    for change in _SWITCHES.get(remedy, ()):
        if "kernel.kind" not in change or plan.given.kind.is_interchangeable:
            yield change
    mmad = plan.pinned.mmad
    if not mmad.l1_tile:
        if remedy in ("buffers", "smaller tile") and not plan.program.product:
            length = min(plan.tile[1], sizes["n"] * sizes["m"])
            yield {"epilogue.compute_length": round_up(length // 2 + 1, 64)}
        return
    m, n, k = mmad.l1_tile
    half_m, half_n, half_k = (round_up(edge // 2, FRACTAL_ROWS) for edge in (m, n, k))
    tiles = {
        "larger tile": [(2 * m, n, k), (m, 2 * n, k), (2 * m, n, half_k), (m, 2 * n, half_k)],
        "smaller tile": [(half_m, n, k), (m, half_n, k), (half_m, half_n, k)],
        "accumulators": [(half_m, n, k), (m, half_n, k)],
        "buffers": [(m, n, half_k)],
        "block": [(m, n, 2 * k)],
    }
    for tile in tiles.get(remedy, ()):
        change = {"mmad.l1_tile": tile, **(_SWITCHES[remedy][0] if remedy == "accumulators" else {})}
        if given := plan.given.mmad.l0_tile:  # which must keep the L1 tile's M and N
            change["mmad.l0_tile"] = (*tile[:2], min(given[2], tile[2]))
        yield change
    if remedy == "block" and mmad.l0_tile:
        yield {"mmad.l1_tile": mmad.l1_tile, "mmad.l0_tile": (m, n, min(2 * mmad.l0_tile[2], k))}
