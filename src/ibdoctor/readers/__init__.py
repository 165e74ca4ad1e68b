"""Finds each tool's output in a stream of text, and turns it into partial records."""
