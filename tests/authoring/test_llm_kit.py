"""The kit in which a language model plays, against a stand-in server."""

import json
import runpy
import socket
import sys

import pytest

import harness
from harness.authoring.kits import write_kit
from harness.bots.chance import RandomBot
from tests.support import cli
from tests.support.guides import follow
from tests.support.model_server import KEY, completion, first_listed, model_server

DUO = {"variant": "duo"}


@pytest.fixture
def server(monkeypatch):
    with model_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("MODEL", "KEY_VARIABLE"):
            monkeypatch.delenv(name, raising=False)
        yield server


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """The names in the kit's bot.py."""
    folder = tmp_path_factory.mktemp("kit")
    write_kit("llm", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        names = runpy.run_path(str(folder / "bot.py"))
        del sys.modules["model"]
    return names


def duo(kit):
    return harness.play_match("blokus", [kit["Blokus"], RandomBot], options=DUO, seed=1)


def own(match):
    return [decision for decision in match.decisions() if decision.seat == 0]


@pytest.mark.parametrize(
    ("game", "name", "players"), [("blokus", "Blokus", 3), ("modern_art", "ModernArt", 5)]
)
def test_legal_answers_are_played_with_one_request_each(kit, server, game, name, players):
    match = harness.play_match(game, [kit[name], *[RandomBot] * (players - 1)], seed=1)
    assert match.faults == []
    for decision, request in zip(own(match), server.requests[1:], strict=True):
        answer = first_listed(request["messages"])
        action = decision.action if game == "blokus" else json.dumps(decision.action)
        assert answer.endswith(f"ACTION: {action}")
        assert decision.note == f"legal on attempt 1; 100 tokens in, 7 out. {answer}"


def test_an_illegal_answer_is_asked_again_with_the_rules_reason(kit, server):
    server.answer = lambda messages: "ACTION: a1" if len(messages) == 1 else first_listed(messages)
    first = own(duo(kit))[0]
    _, answer, correction = server.requests[2]["messages"]
    assert answer == {"role": "assistant", "content": "ACTION: a1"}
    assert "must cover e10" in correction["content"]
    assert first.note.startswith("legal on attempt 2; 200 tokens in, 14 out.")


@pytest.mark.parametrize(
    "reply", [completion(None), completion("ACTION: e10", "length") | {"usage": None}]
)
def test_after_three_attempts_it_plays_a_plain_action(kit, server, reply):
    server.answer = lambda messages: reply
    match = duo(kit)
    assert match.faults == []
    assert len(server.requests) == 1 + 3 * len(own(match))
    assert all(decision.note.startswith("no legal answer") for decision in own(match))


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("e10,e11", "e10,e11"),
        ("Not ACTION: a1, I think.\n**Action:** `e10, e11`.\nGood luck!", "e10, e11"),
        ("The centre is best.\n\n  e10,e11\n", "e10,e11"),
        ('ACTION: "e10"', "e10"),
        (
            'ACTION:\n```json\n{\n "type": "bid",\n "amount": 5\n}\n```',
            {"type": "bid", "amount": 5},
        ),
        ('{"type": "pass"}, as it is dear', {"type": "pass"}),
        ("ACTION: {broken", "{broken"),
        ("", ""),
    ],
)
def test_an_action_is_read_through_markdown(kit, text, action):
    assert kit["read_action"](kit["Answer"](text, "", False, None)) == action


def test_separate_reasoning_is_noted_and_the_key_is_not(kit, server):
    server.answer = lambda m: completion(f"{KEY}\n{first_listed(m)}", reasoning_content=f"Hm {KEY}")
    note = own(duo(kit))[0].note
    assert KEY not in note
    assert note.endswith("Hm [key]")


def test_a_local_server_needs_no_key_and_another_may_have_its_own(kit, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.key = None
    assert kit["Model"]().name == "tiny"
    monkeypatch.setenv("KEY_VARIABLE", "OTHER_KEY")
    monkeypatch.setenv("OTHER_KEY", "another-key\n")
    server.key = "another-key"
    assert kit["Model"]().name == "tiny"


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("OPENAI_API_KEY", "sk-wrong-0123456789", "refused the key in OPENAI_API_KEY"),
        ("OPENAI_API_KEY", "", "needs a key"),
        ("OPENAI_API_KEY", "sk-wrong-0123\n456789", "a character that no key has"),
        ("OPENAI_BASE_URL", "127.0.0.1", "Set OPENAI_BASE_URL"),
        ("MODEL", "huge", "has no model huge"),
    ],
)
def test_a_wrong_setting_is_found_at_start(kit, server, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    (fault,) = duo(kit).faults
    assert (fault.decision, message in fault.message) == (0, True)
    assert "sk-" not in fault.message + fault.stderr


@pytest.mark.parametrize(("name", "refused"), [("max_tokens", 0), ("max_completion_tokens", 1)])
def test_the_limit_on_tokens_goes_by_the_servers_name_for_it(kit, server, name, refused):
    server.limit_name = name
    decisions = own(duo(kit))
    limits = [request.get(name) for request in server.requests]
    assert limits == [None] * refused + [16] + [4000] * len(decisions)


def test_several_models_are_listed_and_none_is_guessed(kit, server):
    server.models = ["tiny", "huge"]
    assert "tiny, huge" in duo(kit).faults[0].message
    assert server.requests == []


def test_another_kind_of_server_is_found_at_start(kit, server):
    server.answer = lambda messages: {"hello": "world"}
    assert "OpenAI-compatible" in duo(kit).faults[0].message


@pytest.mark.slow
def test_a_server_that_is_down_is_found_at_start(tmp_path, server):
    write_kit("llm", tmp_path)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # It never listens.
        env = {"OPENAI_BASE_URL": f"http://127.0.0.1:{silent.getsockname()[1]}/v1"}
        bots = [tmp_path, "builtin:random", "--startup-time", "60s"]
        (fault,) = cli.match_result("blokus", *bots, env=env)["faults"]
    assert (fault["kind"], fault["decision"]) == ("crash", 0)
    assert fault["stderr"].endswith("Is the server running?")


@pytest.mark.slow
def test_the_guide_ranks_models_and_stores_no_key(tmp_path, server, monkeypatch):
    def write_the_config(text):
        text = text.replace("matches_per_bot: 20", "matches_per_bot: 4")
        for address in ("http://127.0.0.1:8080/v1", "https://api.example.com/v1"):
            assert address in text
            text = text.replace(address, server.address)
        (tmp_path / "models.yaml").write_text(text)

    monkeypatch.setenv("EXAMPLE_KEY", KEY)
    monkeypatch.setenv("MODEL", "not this one")
    server.models = ["small", "large"]
    server.answer = lambda messages: f"{KEY}\n{first_listed(messages)}"
    # The `console` block holds the reader's own address and key, so it is not run.
    follow("language-models.md", tmp_path, yaml=write_the_config, console=lambda text: None)

    assert {request["model"] for request in server.requests} == {"small", "large"}
    records = cli.harness("export", "models.yaml", "--format", "records", cwd=tmp_path).stdout
    assert all(json.loads(line)["result"]["faults"] == [] for line in records.splitlines())
    assert "[key]" in records
    assert KEY not in records
    cli.harness("report", "models.yaml", "--output", "site", cwd=tmp_path)
    for path in tmp_path.rglob("*"):
        assert path.is_dir() or KEY.encode() not in path.read_bytes()
