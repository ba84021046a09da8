"""What can be read from a resource that exists: its readiness, and who owns its fields."""
