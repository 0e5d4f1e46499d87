"""The former name of `enrollment.py`. Delete it once `api/playing.py` imports that."""

from harness.runs.enrollment import DivisionPlan

__all__ = ["DivisionPlan"]
