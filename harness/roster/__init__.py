"""From a description of a bot to a program that can be run: its files, version and build."""
