"""Assays: the classes of one kind of specimen, and the rules for reporting them."""
