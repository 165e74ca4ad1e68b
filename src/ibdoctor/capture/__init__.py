"""Gets text: from files, archives, nodes, the fabric and probes."""
