"""The kernel texts: Python to read and record, and Cython to compile."""
