"""What names and expressions mean: scopes, types, constants, generics and the rules of CUDA."""
