"""The gRPC server: one process that speaks gRPC, and worker processes that render.

Workers import this package too, so it imports nothing.
"""
