"""Asks the official ytt for the value of an expression."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent


def evaluate(ytt: str, module: str, expression: str) -> Any:
    template = f'#@ load("@ytt:{module}", "{module}")\nvalue: #@ {expression}\n'
    command = [ytt, "-f", "t.yml=-", "-o", "json"]
    done = subprocess.run(command, input=template.encode(), capture_output=True, check=True)
    return json.loads(done.stdout)["value"]
