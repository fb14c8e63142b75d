"""Arguments in, text out. Each command imports what it needs when it runs, so help is quick."""


def main() -> None:
    from crucible_core.cli.app import run

    run()
