"""Turns the code of one thread into the code of a whole block. `pipeline` runs the passes."""
