"""Training and export. This is the only package that imports torch."""
