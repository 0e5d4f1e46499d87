"""The house bots, written on the public SDK. Installed as `harness.bots`."""
