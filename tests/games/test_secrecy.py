"""With the same public actions, what a seat may not see does not change one byte that it gets."""

import random
from collections import Counter

import pytest

from harness.games import Stream
from harness.games.modern_art.cards import DEALT, full_deck
from harness.games.modern_art.state import ModernArtState
from harness.match.records import Clocks
from harness.match.referee import Referee
from harness.match.referee import play as play_between
from tests.support.conformance import every_setting, random_action
from tests.support.matches import FakePlayer, house, play, spec_for


class Cut(Exception):
    """The match is followed only this far."""


def lines_to(seat, spec, deck, decide):
    """`decide(state, seat)` gives each action."""
    players = spec.conditions.players

    def answer(asked):
        def respond(message):
            if message["type"] == "act":
                return {"id": message["id"], "action": decide(referee.state, asked)}
            return {"id": message.get("id")}

        return FakePlayer(respond, micros=1_100_000 if asked == seat else 7)

    channels = [answer(each) for each in range(players)]
    referee = Referee(spec)
    referee.state = ModernArtState(players, spec.conditions.options, deck)
    referee.state.start_round(0)
    with pytest.raises(Cut):
        play_between(referee, channels.__getitem__)
    return channels[seat].lines, referee


def public_actions(state):
    """Those that were forced included: the other world may ask for them."""
    kinds = ("offer", "second_card", "pass", "bid", "price", "buy", "sealed_bids")
    return [event for only, event in state.log if only is None and event["type"] in kinds]


def redeal(deck, state, seat, rng):
    """Shuffle the cards that the seat has not seen: those still in other hands, and the undealt."""
    players, hidden = state.players, []
    held = [Counter(hand) for hand in state.hands]
    owners = [
        s for count in DEALT[players][: state.round] for s in range(players) for _ in range(count)
    ]
    # A card that was played stays at the earliest place where its owner was dealt one like it.
    for position, owner in reversed(list(enumerate(owners))):
        if owner != seat and held[owner][deck[position]]:
            held[owner][deck[position]] -= 1
            hidden.append(position)
    hidden += range(len(owners), len(deck))
    other = list(deck)
    for position, source in zip(hidden, rng.sample(hidden, len(hidden)), strict=True):
        other[position] = deck[source]
    return other


@pytest.mark.parametrize("name, players, options", list(every_setting("modern_art")))
@pytest.mark.parametrize("seed", range(6))
def test_hands_the_deck_and_sealed_bids_stay_secret(name, players, options, seed):
    rng = random.Random(seed)
    seat = seed % players
    spec = spec_for(name, players, seed, clocks=Clocks(bank_ms=10**6), **options)
    deck = Stream(seed).shuffled(full_deck(options["deck"]))
    least = rng.randrange(5, 60)

    def at_random(state, asked):
        # Stop where the seat is asked for a sealed bid after somebody has made one.
        late = len(state.log) > least and state.phase == "sealed" and state.lot.sealed_bids
        if asked == seat and (late or state.round == 4):
            raise Cut
        return random_action(state, asked, rng)

    lines, first = lines_to(seat, spec, deck, at_random)
    script = public_actions(first.state)

    def as_before(state, asked):
        done = len(public_actions(state))
        if done == len(script):
            if asked == seat:
                raise Cut
            unrevealed = first.state.lot.sealed_bids.get(asked, 0)
            return {"type": "bid", "amount": (unrevealed + 1) % (state.money[asked] + 1)}
        event = script[done]
        if event["type"] == "sealed_bids":
            return {"type": "bid", "amount": event["bids"][asked]}
        return {**event, "type": event["type"].replace("second_card", "offer")}

    other_deck = redeal(deck, first.state, seat, rng)
    other_lines, second = lines_to(seat, spec, other_deck, as_before)
    assert other_deck != deck
    assert second.state.hands[seat] == first.state.hands[seat]
    assert other_lines == lines


def test_the_match_seed_and_the_names_are_never_sent():
    channels = [house("greedy") for _ in range(3)]
    play("modern_art", channels, seed="31337424242")
    sent = b"".join(line for channel in channels for line in channel.lines)
    assert b"31337424242" not in sent
    assert b"bot0" not in sent
    seeds = {channel.messages[0]["seed"] for channel in channels}
    assert len(seeds) == 3
    assert all(0 <= seed < 2**31 for seed in seeds)
