"""The operators: argument checks, packing, tiling and dispatch to a compiled kernel."""
