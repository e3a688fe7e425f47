"""Failures that have no place in the user's source."""


class BuildError(Exception):
    """A build cannot go on. An empty message means that a tool has already said why."""
