"""Learn Arm NEON by running, watching and changing five production operators."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that importing the package costs next to nothing.
_EXPORTS = {
    "operators.backends": ["backend", "backends", "use_backend"],
    "operators.threads": ["get_num_threads", "set_num_threads"],
    "operators.quantisation": ["Quant"],
    "operators.depthwise": ["DepthwiseConv2D"],
    "operators.batch_norm": ["batch_norm"],
    "operators.filters": ["filter2d", "sep_filter2d", "horizontal_pass", "vertical_pass"],
    "operators.transpose": ["transpose", "transpose_knc2nsck"],
    "operators.reorder": ["reorder", "unreorder", "interleave", "deinterleave"],
    "lanes.recorder": ["trace"],
    "lanes.tiles": ["trace_tile"],
    "inputs.images": ["load_image"],
    "inputs.taps": ["parse_taps"],
    "models": ["load_depthwise_layers", "quantise_depthwise", "export_c_header"],
    "arm": ["compile_c"],
    "arm.printing": ["to_c"],
    "mismatch": ["explain_mismatch", "explain_filter_mismatch"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = ["neon", *sorted(_MODULE_OF)]


def __getattr__(name: str) -> Any:
    if name == "neon":
        return import_module("neonbook.neon")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'neonbook' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"neonbook.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Register the `%%neon` cell magic; IPython calls this on `%load_ext neonbook`."""
    import_module("neonbook.arm.magic").register(shell)
