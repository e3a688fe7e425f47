"""Derived types as Python classes, and their objects."""
