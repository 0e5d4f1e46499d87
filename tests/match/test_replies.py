import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.games import IllegalAction, Stream, find_game
from harness.match.protocol import BotFault, read_reply
from tests.support.fuzzing import SEEDED, json_values


@pytest.mark.parametrize(
    "line",
    [
        b'{"id":2,"action":"a20"}\r\n',
        b'\xef\xbb\xbf{"id":2,"action":"a20"}',
        b' { "action" : "a20" , "id" : 2.0 } ',
        b'{"id":2,"action":"a20","mood":{"x":[1e999]}}',
        b'{"id":2,"action":"a20","note":"half \\ud83d"}',
        b'{"id":2,"action":"a20","note":null,"reuse":"maybe","omit":7}',
    ],
)
def test_replies_as_real_programs_write_them(line):
    reply = read_reply(line, 2, needs_action=True)
    assert (reply.action, reply.omitted()) == ("a20", [])
    reply.note_text().encode()


@pytest.mark.parametrize(
    "line, advice",
    [
        (b"thinking...", "`thinking...` is not one JSON object.*stderr"),
        (b'{"id":1,"action":"a20"}{"id":1}', "not one JSON object"),
        (b"[1]", "not one JSON object"),
        (b'{"id":1,"action":NaN}', "not one JSON object"),
        (b'{"id":2,"action":"a20"}', "has id 2, not 1"),
        (b'{"id":true,"action":"a20"}', "as a number"),
        (b'{"id":"1","action":"a20"}', "as a number"),
        (b'{"action":"a20"}', 'needs "id":1'),
        (b'{"id":1}', 'no "action"'),
        (b'{"id":1,"action":null}', 'no "action"'),
        (b'{"id":1,"action":"\xff"}', "not UTF-8"),
        (b'{"id":1,"action":' + b"[" * 200_000, "nested too deeply"),
        (b'{"id":' + b"9" * 5000 + b"}", "not one JSON object"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_reply_says_what_to_do(line, advice):
    with pytest.raises(BotFault, match=advice) as fault:
        read_reply(line, 1, needs_action=True)
    assert fault.value.kind == "malformed"
    assert len(fault.value.message) < 300


def test_a_note_is_cut_at_1000_bytes_between_characters():
    line = json.dumps({"id": 1, "note": "x" + "é" * 600}).encode()
    assert read_reply(line, 1, needs_action=False).note_text() == "x" + "é" * 499


REPLY_LIKE = st.dictionaries(
    st.sampled_from(["id", "action", "note", "reuse", "omit"]), st.just(1) | json_values
).map(lambda fields: json.dumps(fields).encode())


@settings(SEEDED, max_examples=1000)
@given(st.binary() | REPLY_LIKE, st.integers(0, 80), st.binary(max_size=2))
def test_any_bytes_give_a_reply_or_a_malformed_fault(line, position, noise):
    try:
        reply = read_reply(line[:position] + noise + line[position:], 1, needs_action=False)
    except BotFault as fault:
        assert fault.kind == "malformed"
        (fault.message + fault.line).encode()
    else:
        assert reply.id == 1
        assert len(reply.note_text().encode()) <= 1000
        assert set(reply.omitted()) <= {"events", "view", "legal"}


ACTION_LIKE = st.dictionaries(
    st.sampled_from(["type", "amount", "artist", "auction"]),
    st.sampled_from(["offer", "bid", "melim", "open"]) | json_values,
)


@settings(SEEDED, max_examples=500)
@given(st.sampled_from(["blokus", "modern_art"]), json_values | ACTION_LIKE, st.integers(0, 6))
def test_any_value_is_an_action_or_gets_a_reason(name, action, moves):
    game = find_game(name)
    state = game.new_state(3, game.with_defaults({}), Stream(moves))
    for _ in range(moves):
        state.apply(seat := state.to_act()[0], state.legal(seat)[0])
    logged = len(state.log)
    try:
        state.apply(state.to_act()[0], action)
    except IllegalAction as reason:
        assert len(str(reason).encode()) < 300
        assert len(state.log) == logged
