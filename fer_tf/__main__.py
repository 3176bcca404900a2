"""`fer-tf NAME` is `python -m fer_tf.NAME`."""

import argparse

from fer_tf import __version__, analyze, compare, evaluate, export, predict, prepare, train

COMMANDS = {
    "train": train,
    "prepare": prepare,
    "evaluate": evaluate,
    "compare": compare,
    "predict": predict,
    "analyze": analyze,
    "export": export,
}


def main() -> None:
    listing = "\n".join(
        f"  {name:9} {(module.__doc__ or '').split('. ')[0].rstrip('.')}" for name, module in COMMANDS.items()
    )
    parser = argparse.ArgumentParser(
        "fer-tf", epilog=f"commands:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see fer-tf COMMAND --help")
    args = parser.parse_args()
    COMMANDS[args.command].main(args.options)


if __name__ == "__main__":
    main()
