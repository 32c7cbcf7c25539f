"""The NumPy specifications that the kernels are held to, and their known variants."""
