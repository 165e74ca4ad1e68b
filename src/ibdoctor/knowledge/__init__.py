"""Findings, signatures and hardware tables: data with its sources, and small loaders."""
