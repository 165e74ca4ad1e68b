"""Whom to test against whom, and whom to blame. Nothing here runs anything."""
