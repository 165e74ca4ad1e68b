"""Readers of sysfs, of the notes in our own captures, and of what clush and pdsh gather."""

from ibdoctor.readers.blocks import Tool

TOOLS = (
    Tool("sysfs", ("class/infiniband/", "class/net/ib", "/infiniband/mlx", "/current_link_"), ("sysfs", "cat")),
    Tool("one_liners", (), ("ibstat", "ibv_devinfo", "cat")),
    Tool(
        "unreached",
        (
            "exited with exit code 255",
            "exited with exit code 12",
            ": command timeout",
            ": connect: timed out",
            "| UNREACHABLE!",
        ),
    ),
    Tool("notes", (), ("not-checked", "finished", "ibdoctor-scan")),
)
