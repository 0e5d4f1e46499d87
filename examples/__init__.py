"""The folders that the guides work in. They are installed as `harness.examples`."""
