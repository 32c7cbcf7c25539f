"""Learn Arm NEON by running, watching and changing five production operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Editors and type checkers cannot follow `__getattr__`.
    from neonbook import neon as neon
    from neonbook.arm import compile_c as compile_c
    from neonbook.arm.printing import to_c as to_c
    from neonbook.inputs.images import load_image as load_image
    from neonbook.inputs.taps import parse_taps as parse_taps
    from neonbook.lanes.recorder import trace as trace
    from neonbook.lanes.tiles import trace_tile as trace_tile
    from neonbook.mismatch import explain_filter_mismatch as explain_filter_mismatch
    from neonbook.mismatch import explain_mismatch as explain_mismatch
    from neonbook.models import export_c_header as export_c_header
    from neonbook.models import load_depthwise_layers as load_depthwise_layers
    from neonbook.models import quantise_depthwise as quantise_depthwise
    from neonbook.operators.backends import backend as backend
    from neonbook.operators.backends import backends as backends
    from neonbook.operators.backends import use_backend as use_backend
    from neonbook.operators.batch_norm import batch_norm as batch_norm
    from neonbook.operators.depthwise import DepthwiseConv2D as DepthwiseConv2D
    from neonbook.operators.filters import filter2d as filter2d
    from neonbook.operators.filters import horizontal_pass as horizontal_pass
    from neonbook.operators.filters import sep_filter2d as sep_filter2d
    from neonbook.operators.filters import vertical_pass as vertical_pass
    from neonbook.operators.quantisation import Quant as Quant
    from neonbook.operators.reorder import deinterleave as deinterleave
    from neonbook.operators.reorder import interleave as interleave
    from neonbook.operators.reorder import reorder as reorder
    from neonbook.operators.reorder import unreorder as unreorder
    from neonbook.operators.threads import get_num_threads as get_num_threads
    from neonbook.operators.threads import set_num_threads as set_num_threads
    from neonbook.operators.transpose import transpose as transpose
    from neonbook.operators.transpose import transpose_knc2nsck as transpose_knc2nsck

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
