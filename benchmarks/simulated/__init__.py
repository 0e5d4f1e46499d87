"""The measurements behind `python -m benchmarks.simulation`."""
