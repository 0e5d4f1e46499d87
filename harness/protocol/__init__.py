"""Protocol messages to and from bytes, with no I/O. protocol.md is the reference."""
