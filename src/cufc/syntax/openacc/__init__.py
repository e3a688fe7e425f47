"""OpenACC directives as written: `grammar.py` says what exists, and `parser.py` reads it."""
