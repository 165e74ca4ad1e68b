"""Joins partial records into one Cluster. What is ambiguous stays apart."""
