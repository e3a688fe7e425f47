"""The intermediate representation: host operations, device functions, and their verifier."""
