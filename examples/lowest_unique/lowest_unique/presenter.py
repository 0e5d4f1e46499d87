"""Puts Lowest Unique into words."""

from harness.games.presenter import Presenter, Span


class Announcer(Presenter):
    marks = {"picks": "minor"}  # noqa: RUF012

    def event(self, event):
        if event["type"] != "picks":
            return super().event(event)
        picks = zip(self.names, event["picks"], strict=True)
        return ", ".join(f"{name} picked {pick}" for name, pick in picks)

    def secret(self, seat, action):
        return f"{self.names[seat]} picks {action} in secret"

    def follow(self, seat, events):
        view = {"points": [0] * len(self.names), "rounds_left": self.options["rounds"]}
        yield view
        for event in events:
            if event["type"] == "picks":
                view = {"points": event["points"], "rounds_left": view["rounds_left"] - 1}
            yield view

    def scores(self, seat, view):
        return view["points"]

    def position(self, views, events):
        view = next(iter(views.values()))  # In this game, every seat sees the same.
        points = zip(self.names, view["points"], strict=True)
        heading = [Span(f"Rounds left: {view['rounds_left']}", bold=True)]
        return [heading, *(f"{name}: {count}" for name, count in points)]
