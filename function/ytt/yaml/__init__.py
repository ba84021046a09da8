"""YAML as ytt reads and writes it."""
