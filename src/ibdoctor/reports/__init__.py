"""A Diagnosis in each format."""
