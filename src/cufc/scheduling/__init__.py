"""Cuts each compute construct into host statements and offload regions. See `constructs.py`."""
