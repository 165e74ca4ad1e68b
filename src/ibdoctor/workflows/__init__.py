"""The public Python API: one module for each job."""
