"""The table of intrinsics, and the headers that bind their names."""
