"""The pages, which the report writes to files and the server sends on demand."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.storage.rows import StoredDivision, StoredMatch
from harness.web import assets
from harness.web.data import LISTED_MATCHES, SiteData
from harness.web.profile import profile_of
from harness.web.rendering import Disclosure, content_policy, render
from harness.web.replay import replay_data


class Site:
    def __init__(self, results: SiteData, disclosure: Disclosure, live: bool) -> None:
        self.results, self.disclosure, self.live = results, disclosure, live
        self.name = results.source.name
        # A report holds only some replays: by match, why each was chosen.
        self.replays: dict[int, str] = {}
        self.held: list[StoredMatch] = []
        self.commitment = results.store.setting("seed_commitment")
        self.about_replays = ""
        self.seed = None
        if disclosure.seed:
            self.seed = results.source.seed(results.store)

    def has_replay(self, match: StoredMatch) -> bool:
        return self.live or match.id in self.replays

    def home(self) -> str:
        divisions = list(self.results.divisions.values())
        if any(each.experiment for each in divisions):
            divisions.reverse()  # The latest verdict comes first.
        boards = [(each, self.results.board(each)) for each in divisions]
        return self._results_page("home.html", root="", boards=boards)

    def division(self, division: StoredDivision) -> str:
        return self._results_page(
            "division.html",
            division=division,
            board=self.results.board(division),
            analysis=self.results.analysis(division),
            highlights=self.results.highlights(division),
            listed=LISTED_MATCHES,
        )

    def round(self, division: StoredDivision, number: int) -> str:
        """Render the matches of a round, which counts from 1. It may not have been drawn."""
        rounds = self.results.rounds(division)
        shown = rounds[number - 1] if number <= len(rounds) else None
        return self._results_page("round.html", division=division, number=number, round=shown)

    def bot(self, name: str) -> str:
        return self._results_page("bot.html", bot=profile_of(self.results, name, self.held))

    def match_list(
        self,
        matches: Sequence[StoredMatch],
        filters: Iterable[str] = (),
        older: Mapping[str, Any] | None = None,
    ) -> str:
        """Render a page of matches. `older` is the query of the next page."""
        return self._results_page("matches.html", matches=matches, filters=filters, older=older)

    def match(self, match: StoredMatch) -> str:
        record = self.results.store.record(match)
        files = assets.replay_files(match.division.conditions.game)
        return self._page(
            "match.html", files, "../", record=record, data=replay_data(record), stored=match
        )

    def _results_page(self, template: str, root: str = "../", **values: Any) -> str:
        files = [*assets.RESULTS, *(assets.LIVE if self.live else [])]
        return self._page(template, files, root, **values)

    def _page(self, template: str, files: Iterable[str], root: str, **values: Any) -> str:
        return render(
            template,
            site=self,
            root=root,
            files=files,
            policy=self.policy(self.live),
            disclosure=self.disclosure,
            **values,
        )

    @staticmethod
    def policy(live: bool) -> str:
        # Browsers differ on whether the files beside a page on disk count as 'self'.
        sources = "'self'" if live else "'self' file:"
        return content_policy(sources, sources, live)
