"""Keeps readings of links in SQLite, and folds them into episodes."""
