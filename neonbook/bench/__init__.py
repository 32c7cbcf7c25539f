"""The benchmark: each public call, timed beside the libraries that it would replace."""
