"""Crossplane's part, played in this process."""
