"""Lets a team of threads share one iteration of a region. `form.py` runs the steps."""
