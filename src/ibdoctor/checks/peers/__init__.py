"""Checks that judge a node by its peers, or by what the site expects of it."""
