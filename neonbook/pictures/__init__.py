"""Traces and arrays in, pictures out. Nothing here holds widget state."""
