"""Replaces what identifies a site, so that a copy can be posted and still gives the same diagnosis."""
