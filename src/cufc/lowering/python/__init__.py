"""Describes the modules and procedures of a library for Python, in the form of ir/python.py."""
