"""Readers of sysfs, and of the notes in our own captures."""

from ibdoctor.readers.blocks import Tool

TOOLS = (
    Tool("sysfs", ("class/infiniband/", "class/net/ib", "/infiniband/mlx", "/current_link_"), ("sysfs", "cat")),
    Tool("notes", (), ("not-checked", "finished", "ibdoctor-scan")),
)
