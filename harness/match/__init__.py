"""One match: its records, the protocol, the players, the referee and replays."""
