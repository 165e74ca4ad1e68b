"""Reads a subnet with management packets, and writes down what it says."""
