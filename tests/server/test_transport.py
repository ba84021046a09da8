"""gRPC names each experiment that it does not know, which shows what it has read."""

import re
import sys

from tests.server.running import Server

WITH_ONE_MORE = """\
from function.cli.main import main
from function.server.transport import GRPC_ENVIRONMENT
GRPC_ENVIRONMENT["GRPC_EXPERIMENTS"] += ",ours"
main()
"""


def unknown_experiments(**env):
    with Server("--workers", 1, command=(sys.executable, "-c", WITH_ONE_MORE), env=env) as server:
        return re.findall(r"Unknown experiment: (\S+)", server.logs())


def test_grpc_reads_our_choice_and_knows_each_name_in_it(monkeypatch):
    monkeypatch.delenv("GRPC_EXPERIMENTS", raising=False)
    assert unknown_experiments() == ["ours"]


def test_an_operator_has_the_last_word():
    assert unknown_experiments(GRPC_EXPERIMENTS="theirs") == ["theirs"]
