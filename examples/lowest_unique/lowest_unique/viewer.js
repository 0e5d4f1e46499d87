// Draws Lowest Unique: each seat's points, and the number that it was last seen to pick.
harness.viewer = (stage, replay) => (frames, decision) => {
  const { html, name, seatTags } = harness;
  const frame = frames[decision];
  const shown = frames
    .slice(0, decision + 1)
    .flatMap((each) => each.events)
    .findLast((event) => event.type === "picks");
  const panel = (bot, seat) =>
    html(
      "section",
      { class: frame.toAct.includes(seat) ? "panel seat to-act" : "panel seat" },
      html(
        "header",
        {},
        html("h2", {}, name(bot)),
        seatTags(frame, seat),
        html("b", { class: "score" }, frame.scores[seat]),
      ),
      html("p", { class: "pick" }, shown?.picks[seat] ?? "?"),
    );
  stage.replaceChildren(html("div", { class: "seats" }, replay.names.map(panel)));
};
