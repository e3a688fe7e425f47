"""Seeded generators of programs that have one right answer."""
