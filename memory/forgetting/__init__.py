"""Finds what is to be forgotten, with everything that was derived from it, and erases it."""
