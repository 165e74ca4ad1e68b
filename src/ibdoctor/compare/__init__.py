"""Compares nodes with each other, and with their earlier selves. It knows no finding."""
