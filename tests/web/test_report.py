import shutil
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from harness import open_results
from harness.paths import REPORT_INVENTORY
from harness.storage.rows import Entrant
from harness.storage.store import read_store
from harness.storage.writer import write_store
from harness.web import report
from harness.web.addresses import bot_path, division_path
from harness.web.rendering import Disclosure
from tests.support.cli import exported, harness, house_bots, write_config
from tests.web.support import (
    MARKUP_DIVISION,
    PRIVATE_WORD,
    SEED,
    elements,
    linked_matches,
    site_text,
)

DUO = {"name": "duo", "game": "blokus", "players": 2, "options": {"variant": "duo"}}


def replays_in(site):
    return {int(path.stem) for path in site.glob("matches/*.html") if path.stem != "index"}


def assert_links_hold(site):
    for page in site.rglob("*.html"):
        for element in elements(page.read_text()):
            link = urlsplit(element.get("href") or element.get("src") or "")
            if link.scheme != "data" and (link.path or link.netloc):
                assert not link.netloc, link
                assert not link.path.startswith("/"), link
                target = (page.parent / link.path).resolve()
                assert target.is_file(), (page, link)
                assert target.is_relative_to(site.resolve()), (page, link)


def test_every_link_is_relative_and_leads_to_a_file(league):
    assert replays_in(league.site) == {match["id"] for match in league.matches}
    assert "a replay of every match" in (league.site / "index.html").read_text()
    assert_links_hold(league.site)


@pytest.mark.slow
def test_seeds_and_logs_are_shown_only_when_asked_for(league, tmp_path):
    with read_store(league.config.with_suffix(".db")) as store:
        seeds = {SEED, *(match.seed for match in store.matches())}

    def shown(site):
        text = site_text(site)
        return {secret for secret in (*seeds, PRIVATE_WORD) if secret in text}

    assert shown(league.site) == set()
    harness("report", league.config, "--output", tmp_path, "--show-seed")
    assert shown(tmp_path) == seeds
    harness("report", league.config, "--output", tmp_path, "--show-logs")
    assert shown(tmp_path) == {PRIVATE_WORD}
    assert PRIVATE_WORD in (tmp_path / bot_path("cheat")).read_text()
    for page in tmp_path.rglob("*.html"):
        assert not [each for each in elements(page.read_text()) if each.get("class") == "injected"]


def test_a_smaller_report_says_what_it_holds_and_leaves_nothing_stale(league, tmp_path):
    site = shutil.copytree(league.site, tmp_path / "site")
    own_files = [site / "CNAME", site / "matches" / "9999.html", site / "assets" / "mine.css"]
    for file in own_files:
        file.write_text("mine")
    result = harness("report", league.config, "--output", site, "--replays", 9)

    assert result.stdout == f"{site / 'index.html'}\n"
    assert [file.read_text() for file in own_files] == ["mine"] * 3
    kept = replays_in(site) - {9999}
    assert len(kept) == 9
    assert set(linked_matches((site / "matches" / "index.html").read_text())) == kept
    statement = f"replays of 9 of {len(league.matches)} matches"
    assert statement in result.stderr
    assert statement in (site / "index.html").read_text()
    chosen = [match for match in league.matches if match["id"] in kept]
    assert {match["division"] for match in chosen} == {"blokus", "art", "swiss", MARKUP_DIVISION}
    assert any(match["faults"] for match in chosen)
    assert league.matches[-1] in chosen
    assert_links_hold(site)


def test_somebody_elses_index_is_not_overwritten(league, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    result = harness("report", league.config, "--output", tmp_path, "--replays", 0, status=2)
    assert "was not written by an earlier report" in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"index.html": "mine"}


def test_an_edited_inventory_deletes_nothing_outside_the_report(league, tmp_path):
    site, precious = tmp_path / "site", tmp_path / "precious.html"
    site.mkdir()
    precious.write_text("mine")
    (site / "index.html").symlink_to(precious)
    (site / REPORT_INVENTORY).write_text(f"../precious.html\n{precious}\nindex.html\n")
    harness("report", league.config, "--output", site, "--replays", 0)
    assert precious.read_text() == "mine"


@pytest.mark.parametrize(
    ("division", "words"),
    [
        (MARKUP_DIVISION, ["Bracket", "Final", 'class="advances"']),
        ("swiss", ["Swiss standings", "Round 2"]),
        ("art", ["Ratings over the run", "Head to head", "Seat advantage", "From all 12 matches"]),
    ],
)
def test_a_division_has_the_sections_of_its_format(league, division, words):
    page = (league.site / division_path(division)).read_text()
    assert [word for word in words if word not in page] == []


def test_a_bots_page_gives_the_cause_of_a_fault_and_links_to_its_decision(league):
    match = [match for match in league.matches if match["faults"]][-1]
    page = (league.site / bot_path("cheat")).read_text()
    assert f"matches/{match['id']}.html#decision={match['faults'][0]['decision']}" in page
    assert "is not a cell" in page


def test_a_report_before_any_match_says_so(tmp_path):
    config = write_config(tmp_path, house_bots("random", "greedy"), [DUO])
    harness("report", config, "--output", tmp_path / "site")
    assert "No match has been played yet" in (tmp_path / "site" / "index.html").read_text()
    assert_links_hold(tmp_path / "site")


def test_a_division_that_is_entered_but_has_no_match_yet_has_its_pages(league, tmp_path):
    with read_store(league.config.with_suffix(".db")) as store:
        divisions = store.divisions
    with write_store(tmp_path / "begun.db") as writer:
        for division in divisions:
            writer.save_division(replace(division, contest=None))
            for each in division.entrants:
                writer.save_entrant(division, Entrant(each.number, each.bot, each.version))
        writer.commit()
    harness("report", league.config, "--database", tmp_path / "begun.db", "--output", tmp_path)
    assert "0 matches" in (tmp_path / division_path("art")).read_text()
    assert_links_hold(tmp_path)


def test_long_notes_make_for_fewer_replays(league, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_MEAN_BYTES_OF_A_REPLAY", 5000)
    statement = report.write_report(open_results(league.config), tmp_path, 20, Disclosure())
    assert 0 < len(replays_in(tmp_path)) < 20
    assert f"replays of {len(replays_in(tmp_path))} of" in statement


def test_old_versions_departed_and_benched_bots_under_plackett_luce(tmp_path):
    (tmp_path / "quitter.py").write_text("")
    bots = {"mine": "builtin:random", "gone": "builtin:random", "greedy": "builtin:greedy"}
    settings = {"rating": "plackett_luce", "bench_after": 2}
    divisions = [DUO | {"matches_per_bot": 4}]
    harness("tournament", write_config(tmp_path, bots, divisions, **settings))
    bots = {"mine": "builtin:expander", "quitter": "quitter.py", "greedy": "builtin:greedy"}
    config = write_config(tmp_path, bots, divisions, **settings)
    harness("tournament", config)
    site = tmp_path / "site"
    harness("report", config, "--output", site)

    division = (site / division_path("duo")).read_text()
    assert "Plackett–Luce" in division
    assert "benched" in division
    assert "Ratings over the run" not in division
    assert "TrueSkill" not in division
    assert "no longer entered" in (site / bot_path("gone")).read_text()
    versions = {
        version
        for match in exported(config)
        for bot, version in zip(match["bots"], match["versions"], strict=True)
        if bot == "mine"
    }
    assert len(versions) == 2
    assert all(version in (site / bot_path("mine")).read_text() for version in versions)
    assert_links_hold(site)
