"""Writes responses."""

from __future__ import annotations

from crossplane.function.proto.v1 import run_function_pb2 as fnv1


def fatal_response(request: bytes, message: str) -> bytes:
    """A response that stops the pipeline, and so changes nothing in the cluster."""
    tag = fnv1.RunFunctionRequest.FromString(request).meta.tag
    response = fnv1.RunFunctionResponse(
        meta=fnv1.ResponseMeta(tag=tag),
        results=[fnv1.Result(severity=fnv1.SEVERITY_FATAL, message=message)],
    )
    return bytes(response.SerializeToString())
