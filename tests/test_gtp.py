import re

from tests.support import gtp_engine
from tests.support.cli import exported, harness, match_result, write_config

ENGINE = f"gtp:{gtp_engine.__file__}"


def test_an_engine_plays_all_four_variants_and_takes_their_exports(tmp_path):
    tables = [{"players": 4}, {"players": 3}, {"players": 2, "options": {"opening": 1}}]
    tables.append({"name": "duo", "players": 2, "options": {"variant": "duo"}})
    divisions = [{"game": "blokus", "matches_per_bot": 2} | table for table in tables]
    config = write_config(tmp_path, {"engine]\\": ENGINE, "greedy": "builtin:greedy"}, divisions)
    harness("tournament", config, "--fail-on-fault", "--jobs", 1)
    harness("export", config, "--format", "blksgf", "--output", tmp_path / "games")
    variants = set()
    for match in exported(config):
        text = (tmp_path / "games" / f"{match['id']}.blksgf").read_text()
        variants.add(variant := re.match(r"\(;GM\[(.*?)]", text)[1])
        seat = match["bots"].index("engine]\\")
        assert f"P{('BW' if len(match['bots']) == 2 else '1234')[seat]}[engine\\]\\\\]" in text
        engine = gtp_engine.Engine()
        engine.set_game(variant)
        engine.clear_board()
        for color, move in re.findall(r";(\w)\[(.*?)]", text):
            engine.play(color, move)
        assert not engine.state.to_act()
        assert engine.state.scores() == match["scores"]
    assert variants == set(gtp_engine.VARIANTS)


def test_an_engine_that_dies_is_a_crash_with_the_reason():
    (fault,) = match_result("blokus", f"{ENGINE} dies", "builtin:random")["faults"]
    assert fault["kind"] == "crash"
    assert "status 7, during: genmove 1" in fault["stderr"]
