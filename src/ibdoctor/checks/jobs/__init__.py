"""Checks on jobs and the software that they run on."""
