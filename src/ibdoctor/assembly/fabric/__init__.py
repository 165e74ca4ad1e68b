"""Joins sweeps and listings into one Fabric, and the Fabric with the hosts."""
