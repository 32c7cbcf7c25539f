"""The Cython kernels, and the bindings that turn their NEON intrinsics into machine code."""

from pkgutil import extend_path

# In a checkout this folder shadows the installed one, which alone holds `compiled`.
__path__ = extend_path(__path__, __name__)
