"""Pixels in, scored points out."""
