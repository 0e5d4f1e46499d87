// Draws a Modern Art table. Each artist has a motif, so the cards read without color too.
harness.viewer = (stage, { facts, names }) => {
  const { html, svg, name, seatTags } = harness;
  // On a canvas of 24 by 24.
  const MOTIFS = {
    carvalho: "M3 10a7 7 0 1 0 14 0a7 7 0 1 0-14 0M15 18a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    thaler: "M4 4h4v16H4zM10 9h4v11h-4zM16 4h4v10h-4z",
    melim: "M3 20 10 4l7 16zM14 4h7l-3.5 8z",
    martins: "M4 4h8v8H4zM12 12h8v8h-8zM15 5h4v4h-4z",
    silveira: "M3 7q4.5-5 9 0t9 0v4q-4.5 5-9 0t-9 0zM3 15q4.5-5 9 0t9 0v3q-4.5 5-9 0t-9 0z",
  };
  // Each with its name, and its sign on a strip of 24 by 12.
  const AUCTIONS = {
    open: ["open", "M8 9V7M12 9V5M16 9V3"],
    one_offer: ["one offer", "M7 6h10M14 3l3 3-3 3"],
    sealed: ["sealed", "M7 2.5h10v7H7zM7 3l5 4 5-4"],
    fixed_price: ["fixed price", "M7 6l3-3h7v6h-7z"],
    double: ["double", "M6.5 3h4v6h-4zM13.5 3h4v6h-4z"],
  };
  const ROUNDS = facts.dealt.map((_, index) => index + 1);

  const titled = (artist) => artist[0].toUpperCase() + artist.slice(1);
  const times = (count, make) => Array.from({ length: count }, make);
  const sign = (auction, transform) =>
    svg("path", { class: "sign", d: AUCTIONS[auction][1], transform });
  const canvas = (artist) => [
    svg("rect", { class: "canvas", width: 24, height: 24, rx: 2 }),
    svg("path", { class: "motif", d: MOTIFS[artist] }),
  ];
  const picture = (kind, viewBox, label, ...parts) =>
    svg("svg", { class: kind, viewBox, role: "img" }, svg("title", {}, label), parts);
  const painting = (artist) =>
    picture(`painting ${artist}`, "0 0 24 24", titled(artist), canvas(artist));
  const card = ({ artist, auction }) =>
    picture(
      `art-card ${artist}`,
      "0 0 24 36",
      `${titled(artist)}, ${AUCTIONS[auction][0]}`,
      canvas(artist),
      sign(auction, "translate(0 24)"),
    );
  const panel = (kind, title, ...children) =>
    html("section", { class: `panel ${kind}` }, html("h2", {}, title), children);

  const valueBoard = (view, past) => {
    const ends = past.flatMap((frame) => frame.events.filter((e) => e.type === "round_end"));
    const cell = (artist, round) => {
      const tile = view.tiles[artist][round - 1];
      const paid = ends[round - 1]?.values[artist];
      if (tile) return [html("b", { class: "tile" }, tile), html("small", {}, `pays ${paid}`)];
      if (tile === 0) return html("span", { class: "none" }, "–");
      if (round !== view.round) return null;
      const played = view.played[artist];
      const pips = times(5, (_, index) => html("i", { class: index < played ? "on" : null }));
      return html("span", { class: "pips", role: "img", "aria-label": `${played} played` }, pips);
    };
    const heads = facts.artists.map((artist) =>
      html("th", { scope: "col" }, painting(artist), titled(artist)),
    );
    const rows = ROUNDS.map((round) =>
      html(
        "tr",
        {},
        html("th", { scope: "row", "aria-label": `Round ${round}` }, round),
        facts.artists.map((artist) => html("td", { class: artist }, cell(artist, round))),
      ),
    );
    const head = html("thead", {}, html("tr", {}, html("td"), heads));
    const table = html("table", { "aria-label": "Values" }, head, html("tbody", {}, rows));
    return panel("values", `Round ${view.round} of ${ROUNDS.length}`, table);
  };

  /** Each seat's latest bid, price or pass. A sealed bid is there only if the frames show it. */
  const wordsOn = (lotFrames) => {
    let words = [];
    for (const { seat, events, secretAction } of lotFrames) {
      if (secretAction) words[seat] = secretAction.amount ?? "pass";
      for (const event of events) {
        if (event.type === "second_card") words = [];
        if (event.type === "bid") words[event.seat] = event.amount;
        if (event.type === "price") words[event.seat] = `asks ${event.amount}`;
        if (event.type === "pass") words[event.seat] = "pass";
        if (event.type === "buy") words[event.seat] = "buys";
        if (event.type === "sealed_bids") words = event.bids.map((bid) => bid || "pass");
        if (event.type === "round_end") words = event.payouts.map((payout) => `+${payout}`);
      }
    }
    return words;
  };

  const outcome = (events, lot) => {
    const find = (type) => events.find((event) => event.type === type);
    const [sale, end] = [find("sale"), find("round_end")];
    if (sale) return ["Sold for ", html("b", {}, sale.price)];
    if (end) return `It ends round ${end.round}`;
    return lot?.high_bid ? ["High bid ", html("b", {}, lot.high_bid)] : "On sale";
  };

  /** The latest lot stays in view after its sale, with each seat's last bid and its money. */
  const lotPanel = (view, past) => {
    const frame = past.at(-1);
    const offered = past.findLastIndex((each) => each.events.some((e) => e.type === "offer"));
    const lotFrames = offered < 0 ? [] : past.slice(offered);
    const events = lotFrames.flatMap((each) => each.events);
    const cards = events.filter((event) => ["offer", "second_card"].includes(event.type));
    const last = cards.at(-1);
    const leader = events.find((event) => event.type === "sale")?.buyer ?? view.lot?.high_bidder;
    const words = wordsOn(lotFrames);
    const standsIn = (seat) => frame.forfeited.includes(seat);
    const bids = names.map((bot, seat) =>
      html(
        "li",
        { class: `${seat === leader ? "leads" : ""} ${standsIn(seat) ? "standing-in" : ""}` },
        name(bot),
        html("span", { class: typeof words[seat] === "number" ? null : "none" }, words[seat]),
        html("b", { class: "cash" }, frame.scores[seat] ?? "?"),
      ),
    );
    const seller = last && ["from ", name(names[last.seat]), standsIn(last.seat) && "'s stand-in"];
    return panel(
      "lot",
      last ? `${titled(last.artist)}, ${AUCTIONS[last.auction][0]}` : "No lot yet",
      html("p", { class: "outcome" }, last && outcome(events, view.lot)),
      html("p", { class: "aside seller", "data-steady": "" }, seller),
      html("small", { class: "cash-heading", "aria-hidden": true }, "Money"),
      html("div", { class: "easel" }, cards.map(card)),
      html("ul", { class: "bids", "aria-label": "Bids and money" }, bids),
    );
  };

  const swatch = (seat) =>
    svg(
      "svg",
      { class: "swatch", "aria-hidden": true },
      svg("line", { class: `series-${seat}`, x2: "100%", y1: "50%", y2: "50%" }),
    );

  /** At a round's end, the paintings that it has just sold to the bank, with what they fetched. */
  const boughtBy = (seat, frame, earlier) => {
    const end = frame.events.find((event) => event.type === "round_end");
    const owned = (end ? earlier : frame).views.find(Boolean).paintings[seat];
    if (!end) return facts.artists.map((artist) => times(owned[artist], () => painting(artist)));
    const sold = facts.artists
      .filter((artist) => owned[artist])
      .map((a) => html("span", { class: "sold" }, painting(a), `${owned[a]} × ${end.values[a]}`));
    return [sold, sold.length > 0 && html("b", { class: "sold" }, `= ${end.payouts[seat]}`)];
  };

  const seatPanel = (frame, earlier, view, seat) => {
    const back = () => html("i", { class: "back" });
    const held = view.hand_sizes[seat];
    const hand = frame.views[seat]?.hand.map(card);
    const hidden = { role: "img", "aria-label": `${held} hidden cards` };
    const shelf = (label, attributes, items) =>
      html(
        "div",
        { class: `shelf ${label.toLowerCase()}`, "data-steady": "" },
        html("h3", {}, label),
        html("div", attributes, items),
      );
    return html(
      "section",
      { class: `panel seat${frame.toAct[0] === seat ? " to-act" : ""}` },
      html(
        "header",
        {},
        [swatch(seat), html("h2", {}, name(names[seat])), seatTags(frame, seat)],
        html("span", { class: "unseen" }, "Money"),
        html("b", { class: "score", "data-seat": seat }, frame.scores[seat] ?? "?"),
      ),
      shelf("Hand", hand ? {} : hidden, hand ?? times(held, back)),
      shelf("Bought", {}, boughtBy(seat, frame, earlier)),
    );
  };

  const moneyChart = (frames, past) => {
    const money = (frame, seat) => frame.views[seat]?.money;
    const most = Math.max(...frames.flatMap((frame) => names.map((_, s) => money(frame, s) ?? 0)));
    const step = [50, 100, 200, 500].find((each) => most <= 4 * each) ?? 1000;
    const ticks = times(Math.ceil(most / step) + 1, (_, index) => index * step);
    const x = (frame) => (100 * frame.decision) / Math.max(1, frames.length - 1);
    const y = (amount) => 100 - (100 * amount) / ticks.at(-1);
    const grid = ticks.map((tick) => [
      svg("line", { class: "grid", x2: "100%", y1: `${y(tick)}%`, y2: `${y(tick)}%` }),
      svg("text", { class: "up", x: -8, y: `${y(tick)}%` }, tick),
    ]);
    const rounds = frames
      .filter((frame) => frame.events.some((event) => event.type === "round_start"))
      .map((frame, index) => [
        svg("line", { class: "grid", x1: `${x(frame)}%`, x2: `${x(frame)}%`, y2: "100%" }),
        svg("text", { class: "round", x: `${x(frame)}%`, y: "100%", dy: 16 }, `R${index + 1}`),
      ]);
    const lines = names.map((_, seat) => {
      if (!past[0].views[seat]) return null;
      const points = past.map((frame) => `${x(frame)},${y(money(frame, seat))}`);
      return svg("polyline", { class: `series-${seat}`, points: points.join(" ") });
    });
    const plot = svg(
      "svg",
      { class: "plot", role: "img", "aria-label": "Money at each decision so far" },
      [grid, rounds],
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, lines),
    );
    return panel("money", "Money over the rounds", plot);
  };

  const legend = html(
    "ul",
    { class: "legend signs", "aria-hidden": true },
    Object.entries(AUCTIONS).map(([auction, [label]]) =>
      html("li", {}, svg("svg", { viewBox: "4 0 16 12" }, sign(auction)), label),
    ),
  );

  return (frames, decision) => {
    const frame = frames[decision];
    const past = frames.slice(0, decision + 1);
    const view = frame.views.find(Boolean);
    const seats = names.map((_, seat) => seatPanel(frame, past.at(-2), view, seat));
    stage.replaceChildren(
      html(
        "div",
        { class: "modern-art" },
        [lotPanel(view, past), valueBoard(view, past)],
        [html("div", { class: "seats" }, seats, legend), moneyChart(frames, past)],
      ),
    );
  };
};
