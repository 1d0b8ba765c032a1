"""The `mathvote` command. Commands import what they need as they run, so that --help is quick."""

from mathvote.cli.entry import main

__all__ = ["main"]
