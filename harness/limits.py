"""Every cap on input, in one place. docs/reliability.md lists them for users."""

KIB = 1 << 10
MIB = 1 << 20

REPLY_BYTES = MIB
NOTE_BYTES = 1000
LOG_BYTES = 64 * KIB

CONFIG_BYTES = MIB
CONFIG_DEPTH = 32
CONFIG_VALUES = 100_000  # Counted with aliases expanded.
NAME_CHARACTERS = 100
BOTS = 2_000
DIVISIONS = 200
MATCHES_PER_BOT = 10_000_000
CLOCK_MS = 24 * 60 * 60 * 1000
JOBS = 1024
PROCESSES = 128  # Of one sandboxed bot.
GAME_FILE_BYTES = 16 * MIB  # A book of openings, or a match in another program's format.
RECORD_BYTES = 64 * MIB
GAME_FILE_DEPTH = 1000
OPENINGS = 100_000

BOT_FILES = 100_000
BOT_BYTES = 2048 * MIB
SEARCHED_BYTES = 16 * MIB  # Of each file of a lone program, for the names of its neighbors.
BUILD_SECONDS = 600
BUILD_BYTES = 8192 * MIB  # Of memory, and of disk.
SANDBOXED_BUILD_BYTES = 2048 * MIB

# Defaults, which `--max-matches` or `--matches` overrides.
COMPARE_MATCHES = 50_000
TUNE_MATCHES = 20_000
BLUNDER_MATCHES = 10
HISTORY_MATCHES = 200  # For each revision.

MOST_BLUNDER_MATCHES = 1000
PLAYOUTS = 10_000_000  # For one match.
SAVED_BLUNDERS = 10_000
SAVED_BLUNDERS_BYTES = 64 * MIB
REVISIONS = 200  # Of one history.

SUBMISSION_FILES = 20_000
SUBMISSION_BYTES = 500 * MIB  # Unpacked.
PACKAGES = 200  # That one submission lists.
PACKAGES_BYTES = 1024 * MIB
PEOPLE = 10_000  # On a class list.
SPREADSHEET_BYTES = 8 * MIB  # A class list, or a file of aliases.
DOWNLOAD_LIST_BYTES = 256 * MIB  # Gradescope's, which holds every autograder's output.
ACTION_BYTES = 64 * KIB  # Of one action that a person's browser sends.
