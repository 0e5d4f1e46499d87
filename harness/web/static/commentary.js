// Puts decisions into words, for any game.
{
  const { html, name, tag } = harness;
  const EARLIER_DECISIONS = 60;

  const duration = (micros) => {
    if (micros >= 1e6) return `${(micros / 1e6).toFixed(2)} s`;
    return `${(micros / 1000).toFixed(micros < 1e4 ? 2 : 0)} ms`;
  };

  const sentencesOf = (frame, names) => {
    if (frame.sentences.length) return frame.sentences;
    if (frame.seat === null) return ["The table is set"];
    const action = frame.secretAction ?? "";
    const words = typeof action === "object" ? Object.values(action).join(" ") : String(action);
    const who = `${names[frame.seat]}${frame.micros === null ? "'s stand-in" : ""}`;
    return [`${who} decides in secret${words && `: ${words}`}`];
  };

  const faultOf = (fault, names) =>
    html(
      "p",
      { class: "forfeit" },
      [tag(fault.kind, "bad"), " ", html("b", {}, name(names[fault.seat]))],
      fault.message && `: ${fault.message}`,
    );

  harness.describeDecision = (frame, names, address) => {
    const [first, ...consequences] = sentencesOf(frame, names);
    const time = frame.micros === null ? "stand-in" : duration(frame.micros);
    return html(
      "div",
      {},
      html(
        "h2",
        {},
        html(
          "a",
          { href: address, title: "A link to this decision" },
          frame.decision ? `Decision ${frame.decision}` : "The start",
        ),
        frame.seat !== null && html("small", { class: "time" }, time),
      ),
      frame.faults.map((fault) => faultOf(fault, names)),
      html("p", {}, first),
      frame.note && html("blockquote", { "aria-label": "The bot's note" }, frame.note),
      consequences.map((sentence) => html("p", { class: "aside" }, sentence)),
    );
  };

  /** The latest first. */
  harness.listDecisions = (frames, decision, names, addressOf) =>
    frames
      .slice(Math.max(0, decision - EARLIER_DECISIONS), decision)
      .reverse()
      .map((frame) =>
        html(
          "li",
          {},
          html(
            "a",
            { href: addressOf(frame.decision) },
            html("small", {}, frame.decision),
            html(
              "span",
              {},
              frame.faults.map((fault) => [tag(fault.kind, "bad"), " "]),
              sentencesOf(frame, names)[0],
            ),
          ),
        ),
      );
}
