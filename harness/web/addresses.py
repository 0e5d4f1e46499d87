"""Where each page lies, from the site's root. Names may hold anything, so paths hold digests."""

from hashlib import blake2b

HOME = "index.html"
MATCH_LIST = "matches/index.html"


def key_of(name: str) -> str:
    return blake2b(name.encode(errors="surrogatepass"), digest_size=6).hexdigest()


def division_path(name: str) -> str:
    return f"divisions/{key_of(name)}.html"


def round_path(division: str, number: int) -> str:
    return f"rounds/{key_of(division)}-{number}.html"


def bot_path(name: str) -> str:
    return f"bots/{key_of(name)}.html"


def match_path(match_id: int) -> str:
    return f"matches/{match_id}.html"
