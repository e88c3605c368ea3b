"""The search for a fleet's routes, and the arrays that its kernels work on."""
