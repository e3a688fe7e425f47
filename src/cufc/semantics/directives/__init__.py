"""What directives say of data and of regions, whichever model they are written in."""
