"""From source text to a tree of statements. Nothing here knows what a name means."""
