"""Runs a model over a slide. Its pieces can be read in any order, and on any machine."""
