"""aclnnFusedMatmul on generated kernels, for Python (`arrays`) and for emulated programs (`library`)."""
