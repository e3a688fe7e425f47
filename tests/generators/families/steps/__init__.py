"""Time steps: runs of regions that cufc may hold back, fuse, batch and replay.

Each loop is independent by itself, and anything may pass between two. Whether they are joined is
decided as they run, so each procedure is called with many aliases and bounds.
"""
