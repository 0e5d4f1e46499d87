import math
from collections import Counter
from itertools import combinations, permutations

import pytest

from harness.runs.seating import balanced_block, neighbors


def tables_of(bots, seats, blocks):
    return [t for number in range(blocks) for t in balanced_block(range(bots), seats, number, "s")]


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@pytest.mark.parametrize("seats", range(2, 8))
@pytest.mark.parametrize("bots", [1, 2, 3, 4, 5, 6, 7, 9, 22, 50])
def test_every_block_gives_every_bot_the_same(bots, seats):
    for number in range(3):
        tables = balanced_block(range(bots), seats, number, "s")
        assert spread(Counter(bot for table in tables for bot in table), range(bots)) == 0
        assert {(len(table), len(set(table))) for table in tables} == {(seats, min(bots, seats))}
        assert all(spread(Counter(table), set(table)) <= 1 for table in tables)


@pytest.mark.parametrize("seats", range(2, 6))
@pytest.mark.parametrize("bots", range(2, 7))
def test_who_sits_after_whom_is_near_even_at_any_length_and_exact_after_a_cycle(bots, seats):
    cycle, pairs = math.factorial(seats - 1), list(permutations(range(bots), 2))
    for blocks in range(1, cycle + 1):
        followed = Counter(
            pair for table in tables_of(bots, seats, blocks) for pair in neighbors(table)
        )
        assert spread(followed, pairs) <= (0 if blocks == cycle else 3)


def test_five_bots_at_five_seats_have_every_neighbor_once_in_four_deals():
    followed = Counter(pair for table in tables_of(5, 5, 4) for pair in neighbors(table))
    assert followed == Counter(permutations(range(5), 2))


@pytest.mark.parametrize("bots, seats", [(7, 4), (12, 3), (13, 5), (30, 2), (30, 4), (50, 5)])
def test_a_sample_of_tables_is_balanced(bots, seats):
    tables = tables_of(bots, seats, bots - 1)
    assert len(tables) == bots * (bots - 1)
    met = Counter(pair for table in tables for pair in combinations(sorted(table), 2))
    followed = Counter(pair for table in tables for pair in neighbors(table))
    assert spread(met, list(combinations(range(bots), 2))) <= 2
    assert spread(followed, list(permutations(range(bots), 2))) <= 4


def test_five_hundred_bots_get_a_small_connected_block():
    tables = tables_of(500, 5, 1)
    assert len(tables) == 500
    reached = set(tables[0])
    while more := {bot for t in tables if reached.intersection(t) for bot in t} - reached:
        reached |= more
    assert len(reached) == 500
