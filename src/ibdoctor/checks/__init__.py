"""Pure functions from the Cluster to observations. Each module lists its own in `CHECKS`."""
