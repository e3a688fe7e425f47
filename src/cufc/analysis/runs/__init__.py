"""Finds runs: stretches of host code in which the runtime may hold launches back."""
