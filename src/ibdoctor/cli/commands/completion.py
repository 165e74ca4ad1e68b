"""Print a script that completes ibdoctor's commands and options in a shell.

examples:
  ibdoctor completion bash > ~/.local/share/bash-completion/completions/ibdoctor
  ibdoctor completion zsh > ~/.zsh/completions/_ibdoctor
"""

from argparse import ArgumentParser, Namespace, _SubParsersAction

from ibdoctor.cli import output
from ibdoctor.cli.main import build_parser
from ibdoctor.cli.statuses import Status

_PATHS = ("PATH", "FILE", "DIR")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"), help="the shell to write it for")


def run(arguments: Namespace) -> int:
    import shtab

    parser = build_parser()
    commands = next(action for action in parser._actions if isinstance(action, _SubParsersAction))
    for action in (action for command in commands.choices.values() for action in command._actions):
        if action.metavar in _PATHS:
            action.complete = shtab.FILE
    output.write(shtab.complete(parser, arguments.shell))
    return Status.HEALTHY
