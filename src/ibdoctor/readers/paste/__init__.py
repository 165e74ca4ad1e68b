"""Undoes what copying, mailing and parallel shells do to text, and says whose text it is."""
