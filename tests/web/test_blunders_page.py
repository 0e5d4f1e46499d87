from harness.authoring.blunders.findings import Blunder, Finding
from harness.authoring.blunders.positions import position_before, state_at
from tests.support.cli import needs
from tests.support.matches import house, play
from tests.web.support import open_record

pytestmark = needs("chromium")


def test_a_blunder_is_marked_and_its_better_move_is_outlined(page, tmp_path):
    record = play("blokus", [house("greedy"), house("greedy")], variant="duo")
    position = position_before(record, 5)
    better = next(move for move in state_at(position).legal(0) if "," not in move)
    blunder = Blunder(None, 5, record.play.actions[4], better, 7.5, (6, 9), 2, "blokus", 0, "", "")
    open_record(page, record, tmp_path, blunders=[Finding(blunder, position)])
    last = len(record.play.actions)
    assert page.locator("#marks .blunder").get_attribute("cx") == f"{500 / last:.16g}%"
    assert page.locator(".better").count() == 0

    page.click("#blunders a")
    outline = page.locator(".better")
    box = outline.evaluate("path => ['x', 'y', 'width', 'height'].map(key => path.getBBox()[key])")
    assert box == [ord(better[0]) - ord("a"), 14 - int(better[1:]), 1, 1]
    played, instead = page.locator("#decision dd").all_inner_texts()
    assert played.endswith(blunder.played)
    assert instead == f"I1 at {better}"
    page.keyboard.press("ArrowRight")
    assert page.locator(".better, #decision .blunder").count() == 0
