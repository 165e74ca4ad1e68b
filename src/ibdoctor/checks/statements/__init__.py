"""Checks on what the author says, where no tool output decides."""
