"""The floor: a Python gRPC server that ignores the request and sends a fixed response."""

import click
import grpc
import uvloop
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.server.malloc import tune_malloc


async def serve(address, content):
    async def run_function(request, context):
        return content

    server = grpc.aio.server(options=[("grpc.max_receive_message_length", -1)])
    methods = {"RunFunction": grpc.unary_unary_rpc_method_handler(run_function)}
    service = fnv1.DESCRIPTOR.services_by_name["FunctionRunnerService"].full_name
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, methods)])
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


@click.command()
@click.argument("response", type=click.File("rb"))
@click.option("--address", required=True)
def main(response, address):
    tune_malloc()
    uvloop.run(serve(address, response.read()))


if __name__ == "__main__":
    main()
