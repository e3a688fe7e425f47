"""Questions about the checked tree. Nothing here changes it."""
