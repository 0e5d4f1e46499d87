"""What the store keeps of a contest: its submissions, their problems, and its rules for points."""

from msgspec import Struct


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a submission cannot play as it was handed in."""

    summary: str  # In the harness's own words, so that it can be shown to anyone.
    cause: str = ""  # One line, which may quote the submission.
    details: str = ""  # A build's output, or the end of a log.
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.summary}: {self.cause}" if self.cause else self.summary


NOTHING_HANDED_IN = Problem("nothing was handed in")


class Submission(Struct, omit_defaults=True):
    """What one person or team handed in, and what became of it."""

    bot: str
    version: str | None = None  # As it was handed in. None if it could not be read.
    playing: str | None = None  # The version that plays, which may be an earlier one.
    problem: Problem | None = None
    remarks: list[str] = []
    same_as: str | None = None  # The first other submission that has an identical program.
    people: int = 1
    handed_in: list[str] = []  # Its files, as the download names them.
    is_late: bool = False
    main: str = ""  # The file that is run, or else its bot.yaml's command.
    left_out: list[str] = []

    @property
    def is_absent(self) -> bool:
        """Whether nothing was handed in."""
        return self.problem == NOTHING_HANDED_IN

    @property
    def fate(self) -> str:
        """What its problem has led to, as words that follow its name, such as "is excluded"."""
        if not self.playing:
            return "is excluded"
        if self.playing == self.version:
            return "plays only some of the games"
        return f"plays on as its earlier version {self.playing}"


class Threshold(Struct, frozen=True):
    """Points for finishing ahead of one bot in at least a share of the matches against it."""

    division: str
    beats: str
    share: float
    points: float

    @property
    def title(self) -> str:
        """The threshold in words, such as "60% against greedy in league"."""
        return f"{self.share * 100:g}% against {self.beats} in {self.division}"

    @property
    def gauntlet(self) -> str:
        """The name of the gauntlet that is added if `division` has too few such matches."""
        return f"{self.division} against {self.beats}"


class StoredContest(Struct, frozen=True, omit_defaults=True):
    """What a config says beyond its divisions, so that its database can be read alone."""

    submissions: list[Submission] = []
    disqualified: dict[str, str] = {}  # By bot: the reason.
    overall: dict[str, float] = {}  # By division: its weight.
    aliases: dict[str, str] | None = None
    admitted_under: str = ""  # A digest of the limits under which the submissions were started.
    withdrawn: list[str] = []  # The submissions of earlier runs that are there no more.
    known_as: dict[str, list[str]] = {}  # By bot, withdrawn ones too: its people's ids and names.
    unmatched: list[str] = []  # The hand-ins that are nobody's on the class list.
    thresholds: list[Threshold] = []
    gauntlets: list[str] = []  # The divisions that were added for the thresholds.
    rematch: dict[int, str] = {}  # By match: the reason.
    closing: str = ""  # If the last run was the closing one, the digest of its field.

    @property
    def is_provisional(self) -> bool:
        """Whether there are submissions, and the latest run was not a closing run."""
        return bool(self.submissions) and not self.closing

    def identical(self) -> list[list[str]]:
        """Group the submissions that have the same program."""
        groups: dict[str, list[str]] = {}
        for submission in self.submissions:
            if submission.same_as:
                groups.setdefault(submission.same_as, [submission.same_as]).append(submission.bot)
        return list(groups.values())
