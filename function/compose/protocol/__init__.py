"""Crossplane's request and response, read and written as bytes."""
