"""Checks on a host, its adapters and their links."""
