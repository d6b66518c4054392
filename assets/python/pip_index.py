"""Prints the index that this interpreter's pip would use: the configured one, or pip's default."""

import importlib
import json


def index_url() -> str:
    try:
        command = importlib.import_module("pip._internal.commands").create_command("download")
    except (ImportError, AttributeError):
        # pip before 19.3 has a table of commands, and before 10 no _internal.
        try:
            commands = importlib.import_module("pip._internal.commands")
        except ImportError:
            commands = importlib.import_module("pip.commands")
        command = commands.commands_dict["download"]()
    options, _ = command.parse_args([])
    return str(options.index_url)


print("@cudafit " + json.dumps(index_url()))
