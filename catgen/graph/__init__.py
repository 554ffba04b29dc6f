"""The epilogue as an immutable DAG: its front ends and its passes."""
