"""Photographs: reading, preparing for a network, and comparing."""
