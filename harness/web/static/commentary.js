// Puts decisions into words and marks, for any game.
{
  const { html, svg, name, tag } = harness;
  const EARLIER_DECISIONS = 60;

  const duration = (micros) => {
    if (micros >= 1e6) return `${(micros / 1e6).toFixed(2)} s`;
    return `${(micros / 1000).toFixed(micros < 1e4 ? 2 : 0)} ms`;
  };

  const sentencesOf = (frame) => (frame.sentences.length ? frame.sentences : ["The table is set"]);

  const faultOf = (fault, names) =>
    html(
      "p",
      { class: "forfeit" },
      [tag(fault.kind, "bad"), " ", html("b", {}, name(names[fault.seat]))],
      fault.message ? `: ${fault.message}` : " forfeits, and a stand-in takes the seat",
    );

  const blunderOf = ({ loss, interval, words: [played, better] }) => {
    const [low, high] = interval.map((end) => end.toFixed(1));
    // A long list of cells may break after any comma.
    const breakable = (text) => text.split(/(?<=,)/).map((part) => [part, html("wbr")]);
    const choice = (label, text) => [html("dt", {}, label), html("dd", {}, breakable(text))];
    return html(
      "div",
      { class: "blunder" },
      html("p", {}, tag("blunder", "bad"), ` loses ${loss.toFixed(1)} (${low} to ${high})`),
      html("dl", {}, choice("Played", played), choice("Better", better)),
    );
  };

  /** The highest mark, "major" or "minor", that the game gives to a frame's events, or null. */
  harness.markOf = (frame, marks) => {
    const found = frame.events.map((event) => marks[event.type]);
    return ["major", "minor"].find((mark) => found.includes(mark)) ?? null;
  };

  harness.describeDecision = (frame, { names, noun }, address) => {
    const [first, ...consequences] = sentencesOf(frame);
    const time = frame.micros === null ? frame.byStandIn && "stand-in" : duration(frame.micros);
    return html(
      "div",
      {},
      html(
        "h2",
        {},
        html(
          "a",
          { href: address, title: `A link to this ${noun.toLowerCase()}` },
          frame.decision ? `${noun} ${frame.decision}` : "The start",
        ),
        time && html("small", { class: "time" }, time),
        frame.inherited && tag("earlier match"),
      ),
      frame.faults.map((fault) => faultOf(fault, names)),
      html("p", {}, first),
      frame.blunder && blunderOf(frame.blunder),
      frame.note && html("blockquote", { "aria-label": "The bot's note" }, frame.note),
      consequences.length > 0 && html("p", { class: "aside" }, `${consequences.join(". ")}.`),
    );
  };

  /** List items for the decisions just before this one, the latest first. */
  harness.listDecisions = (frames, decision, marks, addressOf) =>
    frames
      .slice(Math.max(0, decision - EARLIER_DECISIONS), decision)
      .reverse()
      .map((frame) =>
        html(
          "li",
          { class: harness.markOf(frame, marks) },
          html(
            "a",
            { href: addressOf(frame.decision) },
            html("small", {}, frame.decision),
            html(
              "span",
              {},
              frame.faults.map((fault) => [tag(fault.kind, "bad"), ` ${fault.sentence}. `]),
              frame.inherited && [tag("earlier match"), " "],
              frame.blunder && [tag("blunder", "bad"), " "],
              sentencesOf(frame).join(". "),
            ),
          ),
        ),
      );

  /** Ticks for the scrubber: the game's marks and blunders above, and a stand-in's moves below. */
  harness.drawMarks = (frames, marks) =>
    frames.map((frame) => {
      const x = `${(100 * frame.decision) / Math.max(1, frames.length - 1)}%`;
      const tick = (kind, y1, y2) => svg("line", { class: kind, x1: x, x2: x, y1, y2 });
      const mark = harness.markOf(frame, marks);
      return [
        mark && tick(mark, mark === "major" ? 0 : "15%", "35%"),
        (frame.byStandIn || frame.faults.length > 0) && tick("stand-in", "70%", "90%"),
        frame.blunder && svg("circle", { class: "blunder", cx: x, cy: "12%", r: 4 }),
      ];
    });

  /** A link to each blunder, the worst first. */
  harness.listBlunders = (frames, addressOf) => {
    const worst = frames
      .filter((frame) => frame.blunder)
      .sort((a, b) => b.blunder.loss - a.blunder.loss);
    const link = ({ decision, blunder }) =>
      html(
        "a",
        { class: "tag bad", href: addressOf(decision) },
        `${decision}: loses ${blunder.loss.toFixed(1)}`,
      );
    return worst.length ? ["Blunders", ...worst.map(link)] : [];
  };
}
