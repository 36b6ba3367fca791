"""The entry of the `ilpmine` command. It takes charge of Ctrl-C before anything slow is loaded."""

from ilpmine.cli.interrupts import stopping_quietly


def main() -> None:
    """Run the command line."""
    with stopping_quietly():
        from ilpmine.cli import app

        app.main()


if __name__ == "__main__":
    main()
