"""Procedures with OpenACC directives. To gfortran those are comments, so it runs them serially."""
