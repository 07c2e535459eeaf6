"""A case's folder: its result, pictures, corrections, signed versions and migrations."""
