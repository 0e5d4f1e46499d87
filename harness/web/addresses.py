"""Each page's path from the site's root. Names may hold anything, so paths hold digests."""

from hashlib import blake2b

HOME = "index.html"
MATCH_LIST = "matches/index.html"


def key_of(name: str) -> str:
    """Return a short digest of a name, which is safe in a path or a URL."""
    return blake2b(name.encode(errors="surrogatepass"), digest_size=6).hexdigest()


def division_path(name: str) -> str:
    """Return the path of a division's page."""
    return f"divisions/{key_of(name)}.html"


def round_path(division: str, number: int) -> str:
    """Return the path of the page of a round. Rounds count from 1."""
    return f"rounds/{key_of(division)}-{number}.html"


def bot_path(name: str) -> str:
    """Return the path of a bot's page."""
    return f"bots/{key_of(name)}.html"


def match_path(match_id: int) -> str:
    """Return the path of a match's replay."""
    return f"matches/{match_id}.html"
