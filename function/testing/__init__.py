"""Test cases: reading them, judging a render against them, and rewriting what they expect."""
