"""Fused attention: Q x K and P x V on the cube cores, and between them the formulas and an online softmax."""

from catgen.kernels.attention.plan import AttentionPlan

PLAN = AttentionPlan
