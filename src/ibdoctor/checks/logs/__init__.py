"""Checks on known log messages."""
