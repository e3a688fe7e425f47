"""Passes from IR to IR that serve every device."""
