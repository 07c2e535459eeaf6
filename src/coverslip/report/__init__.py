"""The pages, PDF and tables that people read."""
