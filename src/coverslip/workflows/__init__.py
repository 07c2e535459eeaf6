"""The public functions, one per command. Each joins the packages below it."""
