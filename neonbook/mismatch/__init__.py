"""Why someone else's output differs from ours: the variant of the reference that reproduces it."""

from neonbook.mismatch.depthwise import explain_mismatch
from neonbook.mismatch.filters import explain_filter_mismatch
from neonbook.mismatch.report import Cause, Mismatch

__all__ = ["Cause", "Mismatch", "explain_filter_mismatch", "explain_mismatch"]
