"""Searches a spec's tiles and schedules for the one with the least predicted time."""

from catgen.tuning.search import Tuned, tune

__all__ = ["Tuned", "tune"]
