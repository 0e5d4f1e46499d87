"""One match as a single file, to send to someone."""

from base64 import b64encode
from hashlib import sha256

from harness.records import MatchRecord
from harness.web.assets import replay_files
from harness.web.disclosure import Disclosure
from harness.web.rendering import content_policy, render
from harness.web.replay_data import replay_data


def replay_page(record: MatchRecord, show_logs: bool = False) -> str:
    files = replay_files(record.spec.conditions.game).values()
    script, style = (
        "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
        for suffix in (".js", ".css")
    )
    return render(
        "match.html",
        site=None,
        root="",
        policy=content_policy(_digest(script), _digest(style)),
        inline={"script": script, "style": style},
        disclosure=Disclosure(logs=show_logs),
        record=record,
        data=replay_data(record),
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
