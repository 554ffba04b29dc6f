"""What every layer may use. None of it knows of kernels."""
