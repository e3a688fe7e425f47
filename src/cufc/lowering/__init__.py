"""From checked source to IR: `host` rewrites host code, and `device` translates device code."""
