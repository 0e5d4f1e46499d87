"""What scripts, the commands and the web pages call. `harness` itself exports the public part."""
