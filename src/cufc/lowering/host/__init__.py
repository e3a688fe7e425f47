"""Host code: statements that involve CUDA become operations, and the rest stay text."""
