"""How an epilogue runs: its lowering, its EVG nodes and its share of UB."""

from catgen.plan.epilogue.cube import CubeEpilogue, cube_epilogue
from catgen.plan.epilogue.planner import EpiloguePlan, plan_epilogue

__all__ = ["CubeEpilogue", "EpiloguePlan", "cube_epilogue", "plan_epilogue"]
