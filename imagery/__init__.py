"""Where panoramas come from."""
