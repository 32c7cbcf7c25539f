"""The stepper, and the explorers that the notebooks are built from."""
