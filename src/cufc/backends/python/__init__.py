"""C++ through which Python calls the procedures of a library."""
