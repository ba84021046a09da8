"""Reads and writes users' YAML as Kubernetes' tools do."""
