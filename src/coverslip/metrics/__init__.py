"""How well findings agree with labels."""
