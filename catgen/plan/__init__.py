"""Tiles, buffers and legality: everything is decided here, before any C++ exists."""

from catgen.plan.kernel import Plan, make_plan

__all__ = ["Plan", "make_plan"]
