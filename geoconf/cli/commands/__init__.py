"""A module for each command, listed in `parser.COMMANDS`: its flags, and its API call.

`--help` imports them all, so none may import a library until it runs.
"""
