"""From a command line to an executable. Start reading at `pipeline.py`.

Imports run down this list: `cli/`, `pipeline.py`, `tools/`, `cache/`, `options/`.
"""
