import numpy as np
import pytest

from harness.match.outcomes import Outcomes


def test_a_deal_counts_once_for_a_bot_whatever_its_matches_and_copies():
    seats = np.array([[0, 0, 1], [2, 1, 1], [1, 0, 0]])
    outcomes = Outcomes(4, seats, np.ones((3, 3), dtype=int), np.array([10**15, -7, 10**15]))
    assert outcomes.deals_played().tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    ("seats", "ranks", "deals", "complaint"),
    [
        ([[0, 2]], [[1, 2]], [0], "from 0 to 1"),
        ([[0, -1]], [[1, 2]], [0], "from 0 to 1"),
        ([[0]], [[1]], [0], "two bots or more"),
        ([[0, 1]], [[1, 2, 3]], [0], "a rank for each seat"),
        ([[0, 1]], [[1, 2]], [0, 1], "a deal for each match"),
    ],
)
def test_malformed_arrays_are_refused(seats, ranks, deals, complaint):
    with pytest.raises(ValueError, match=complaint):
        Outcomes(2, np.array(seats), np.array(ranks), np.array(deals))
