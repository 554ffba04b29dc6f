"""Element-wise vector code, as every kernel template writes it."""
