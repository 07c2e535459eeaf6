"""Plain data and geometry. Nothing here reads or writes a file."""
