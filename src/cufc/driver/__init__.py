"""The command line, the toolchain, the cache, and the pipeline from source to executable."""
