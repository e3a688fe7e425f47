"""Array syntax in a compute construct becomes regions over elements. See `statements.py`."""
