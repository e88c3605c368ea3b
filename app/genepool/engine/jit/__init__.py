"""All that touches numba's insides, and the small kernels that the others build on."""
