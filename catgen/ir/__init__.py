"""What an operator means: a graph over named axes. Nothing here knows how it is scheduled."""

from catgen.ir import functions  # noqa: F401  (its declarations fill the table of ops)
