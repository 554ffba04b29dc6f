"""Kernel templates. Each is a Plan: it decides, before any C++ exists, how a program runs, and refuses what cannot."""

from importlib import import_module

from catgen.ir.program import Program
from catgen.kernels.plan import Code, Plan
from catgen.spec import Schedule, Spec

__all__ = ["Code", "Plan", "make_plan", "plan_for"]


def plan_for(program: Program, schedule: Schedule) -> Plan:
    """Raises SpecError."""
    name = "attention" if program.attention else schedule.kind.template if program.product else "rows"
    template: type[Plan] = import_module(f"{__name__}.{name}").PLAN
    return template(program, schedule)


def make_plan(spec: Spec) -> Plan:
    return plan_for(spec.program, spec.schedule)
