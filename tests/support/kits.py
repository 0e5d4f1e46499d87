"""What each language's kit needs on the machine."""

import pytest

from tests.support.cli import needs

TOOLS = {"python": [], "javascript": ["node"], "cpp": ["g++"], "rust": ["cargo"], "java": ["javac"]}


def kits(*languages):
    return [pytest.param(language, marks=needs(*TOOLS[language])) for language in languages]
