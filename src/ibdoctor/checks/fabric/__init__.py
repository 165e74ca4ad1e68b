"""Checks of switches, cables and subnets."""
