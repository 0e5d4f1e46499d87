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
    """Renders each page as HTML. A `live` site is the server's, and has a replay of every match."""

    def __init__(self, results: SiteData, disclosure: Disclosure, live: bool) -> None:
        self.results = results
        self.disclosure = disclosure
        self.live = live
        self.name = results.source.name
        self.commitment = results.store.setting("seed_commitment")
        self.seed = results.source.seed(results.store) if disclosure.seed else None
        # A report holds only some replays, and fills in these three as it chooses them.
        self.replays: dict[int, str] = {}  # By match id: why the match was chosen.
        self.replayed_matches: list[StoredMatch] = []
        self.about_replays = ""

    def has_replay(self, match: StoredMatch) -> bool:
        """Say whether the site has a page for this match."""
        return self.live or match.id in self.replays

    def home(self) -> str:
        """Render the front page, which sums up every division."""
        divisions = list(self.results.divisions.values())
        if any(division.experiment for division in divisions):
            divisions.reverse()  # The latest verdict comes first.
        boards = [(division, self.results.board(division)) for division in divisions]
        return self._results_page("home.html", root="", boards=boards)

    def division(self, division: StoredDivision) -> str:
        """Render a division's page."""
        return self._results_page(
            "division.html",
            division=division,
            board=self.results.board(division),
            analysis=self.results.analysis(division),
            highlights=self.results.highlights(division),
            listed=LISTED_MATCHES,
        )

    def round(self, division: StoredDivision, number: int) -> str:
        """Render a round's page. Rounds count from 1, and one that is not drawn gets a notice."""
        rounds = self.results.rounds(division)
        shown = rounds[number - 1] if number <= len(rounds) else None
        return self._results_page("round.html", division=division, number=number, round=shown)

    def bot(self, name: str) -> str:
        """Render a bot's page."""
        return self._results_page(
            "bot.html", bot=profile_of(self.results, name, self.replayed_matches)
        )

    def match_list(
        self,
        matches: Sequence[StoredMatch],
        filters: Iterable[str] = (),
        older: Mapping[str, Any] | None = None,
    ) -> str:
        """Render a page of matches. `older` is the query of the next page."""
        return self._results_page("matches.html", matches=matches, filters=filters, older=older)

    def match(self, match: StoredMatch) -> str:
        """Render a match's replay. Raises ReplayError if its record breaks the rules."""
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
        """Return the Content-Security-Policy of the site's pages."""
        # Browsers differ on whether the files beside a page on disk count as 'self'.
        sources = "'self'" if live else "'self' file:"
        return content_policy(sources, sources, live)
