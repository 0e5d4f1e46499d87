// The viewer of a game that brings none of its own: each seat's score, and its view as JSON.
harness.viewer = (stage, replay) => (frames, decision) => {
  const { html, name, seatTags } = harness;
  const frame = frames[decision];
  const lines = (view) =>
    Object.entries(view)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
      .join("\n");
  const seats = frame.views.map((view, seat) =>
    html(
      "section",
      { class: `panel seat${frame.toAct.includes(seat) ? " to-act" : ""}` },
      html(
        "header",
        {},
        html("h2", {}, name(replay.names[seat])),
        seatTags(frame, seat),
        html("b", { class: "score", "data-seat": seat }, frame.scores[seat] ?? "?"),
      ),
      view && html("pre", {}, lines(view)),
    ),
  );
  stage.replaceChildren(html("div", { class: "seats" }, seats));
};
