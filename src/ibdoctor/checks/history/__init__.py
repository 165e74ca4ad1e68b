"""What the history of a link shows."""
