"""Directives in host code become calls of the runtime. `statements.py` chooses the file."""
