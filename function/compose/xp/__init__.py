"""`xp`, the library through which templates read the request."""
