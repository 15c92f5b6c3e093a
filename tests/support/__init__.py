"""Servers, files and scenes that the tests share."""
