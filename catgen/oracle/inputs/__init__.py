"""The data that a kernel is tried on."""
