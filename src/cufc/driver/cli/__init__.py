"""The commands: a build, `cufc run`, `cufc doctor`, and the builder that Python starts."""
