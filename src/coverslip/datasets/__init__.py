"""Labelled images: one module per label format, the checks, and the splits."""
