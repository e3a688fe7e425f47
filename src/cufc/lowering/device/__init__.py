"""Device procedures and kernel loops, translated into structured scalar code."""
