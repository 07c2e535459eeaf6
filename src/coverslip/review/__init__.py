"""The review server: cases, corrections, signing and teaching."""
