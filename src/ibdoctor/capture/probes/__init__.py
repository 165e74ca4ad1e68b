"""Runs the steps of active tests on nodes, and frames what they print."""
