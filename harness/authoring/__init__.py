"""Tools for bot authors: starter kits, the checklist, debugging and schemas."""
