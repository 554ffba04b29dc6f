"""Generate CATLASS kernels for Ascend NPUs from a short spec, and check them on a CPU."""
