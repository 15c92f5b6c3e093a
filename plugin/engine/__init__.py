"""Installs and starts the engine, which does all the work in a Python of its own."""
