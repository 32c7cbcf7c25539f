"""Intrinsics callable from Python, and the recorder that turns a run into a trace."""
