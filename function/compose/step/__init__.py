"""What a Composition's author writes in a pipeline step, and the lookups that it asks for."""
