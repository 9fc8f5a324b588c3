"""What to run: the script, its entries, and which of their calls."""
