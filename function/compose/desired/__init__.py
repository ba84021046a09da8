"""Turns rendered documents into the desired state of a response."""
