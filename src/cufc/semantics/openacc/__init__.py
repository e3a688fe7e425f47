"""Resolves OpenACC directives. `statements.py` chooses the file that knows each."""
