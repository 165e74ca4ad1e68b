"""Checks of what active tests found."""
