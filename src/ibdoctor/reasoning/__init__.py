"""From observations to a ranked Diagnosis. Nothing here knows any particular fault."""
