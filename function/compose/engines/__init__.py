"""Runs a step's templates, on the embedded ytt or on the official one."""
