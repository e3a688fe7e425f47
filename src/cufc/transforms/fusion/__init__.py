"""Makes kernels that do the work of several launches, and the tests that let them."""
