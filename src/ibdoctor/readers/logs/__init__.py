"""Recognises known messages in logs of any size."""
