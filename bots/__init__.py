"""The house bots. Installed as `harness.bots`."""
