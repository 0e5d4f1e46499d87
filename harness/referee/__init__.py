"""One match as decisions, clocks and faults. It knows no game and no process."""
