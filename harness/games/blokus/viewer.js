// Draws a Blokus position. Each color has its own mark, so the board reads without color too.
harness.viewer = (stage, { facts, names, options }) => {
  const { html, svg, name, tag, seatTags } = harness;
  const { size } = facts;
  const COLORS = ["blue", "yellow", "red", "green"];
  // A circle, a diamond, a cross and a triangle, from the middle of a cell.
  const MARKS = [
    "m-.14 0a.14 .14 0 1 0 .28 0a.14 .14 0 1 0-.28 0",
    "m0-.18l.18 .18-.18 .18-.18-.18z",
    "m-.055-.17h.11v.115h.115v.11h-.115v.115h-.11v-.115h-.115v-.11h.115z",
    "m0-.17l.17 .3h-.34z",
  ];
  const INSET = 0.17;
  const TRAY_WIDTH = 26;
  const ALL_PLACED_BONUS = 15;

  const squareOf = (cell) => [cell.charCodeAt(0) - 97, size - Number(cell.slice(1))];
  const squaresOf = (cells) => (cells ? cells.split(",").map(squareOf) : []);
  const marks = (color, squares) =>
    squares.map(([x, y]) => `M${x + 0.5} ${y + 0.5}${MARKS[color]}`).join("");

  /** One shape with a gap all around: each square reaches out to its neighbors in the piece. */
  const outline = (squares) => {
    const has = (x, y) => squares.some((square) => square[0] === x && square[1] === y);
    const side = 1 - 2 * INSET;
    const box = (x, y, wide, tall) =>
      `M${x + INSET} ${y + INSET}h${side + wide}v${side + tall}h${-side - wide}z`;
    const boxes = squares.map(([x, y]) => {
      const [right, below] = [has(x + 1, y), has(x, y + 1)];
      if (right && below && has(x + 1, y + 1)) return box(x, y, 1, 1);
      return box(x, y, Number(right), 0) + box(x, y, 0, Number(below));
    });
    return boxes.join("");
  };

  const piece = ({ color, move }, isLast) => {
    const squares = squaresOf(move);
    const d = outline(squares);
    return svg(
      "g",
      { class: `piece ${COLORS[color]}${isLast ? " last" : ""}` },
      isLast && svg("path", { class: "ring", d }),
      svg("path", { class: "body", d }),
      svg("path", { class: "marks", d: marks(color, squares) }),
    );
  };

  /** The border of the move that would have been better. */
  const betterMove = (move) => {
    const squares = squaresOf(move);
    const lacks = (x, y) => !squares.some((square) => square[0] === x && square[1] === y);
    const sides = squares.flatMap(([x, y]) => [
      lacks(x, y - 1) && `M${x} ${y}h1`,
      lacks(x, y + 1) && `M${x} ${y + 1}h1`,
      lacks(x - 1, y) && `M${x} ${y}v1`,
      lacks(x + 1, y) && `M${x + 1} ${y}v1`,
    ]);
    const d = sides.filter(Boolean).join("");
    return svg("path", { class: "better", d }, svg("title", {}, `Better: ${move}`));
  };

  /** A cell that is open to several colors shows them side by side. */
  const openCorners = (frame) => {
    const byColor = frame.overlay.corners.map((cells) => (cells ? cells.split(",") : []));
    return byColor.map((cells, color) => {
      const places = cells.map((cell) => {
        const [x, y] = squareOf(cell);
        if (byColor.filter((open) => open.includes(cell)).length === 1) return [x, y];
        return [x + (color % 3 ? 0.2 : -0.2), y + (color < 2 ? -0.2 : 0.2)];
      });
      return svg("path", { class: `corners ${COLORS[color]}`, d: marks(color, places) });
    });
  };

  const emptyBoard = () => {
    const lines = [...Array(size).keys()];
    const grid = lines.slice(1).map((at) => `M${at} 0v${size}M0 ${at}h${size}`);
    return [
      svg("rect", { class: "ground", width: size, height: size, rx: 0.2 }),
      svg("path", { class: "lines", d: grid.join("") }),
      lines.map((at) => [
        svg("text", { x: at + 0.5, y: size + 0.5 }, String.fromCharCode(97 + at)),
        svg("text", { x: -0.5, y: at + 0.5 }, size - at),
      ]),
    ];
  };

  const board = (frames, decision) => {
    const moves = frames
      .slice(0, decision + 1)
      .flatMap((frame) => frame.events.filter((event) => event.move));
    const latest = decision ? moves.at(-1) : null;
    const label = `The board, with ${moves.length} pieces`;
    return svg(
      "svg",
      {
        class: `board size-${size}`,
        viewBox: `-1 -0.2 ${size + 1.2} ${size + 1.2}`,
        role: "img",
        "aria-label": latest ? `${label}. Last: ${COLORS[latest.color]} at ${latest.move}` : label,
      },
      emptyBoard(),
      openCorners(frames[decision]),
      moves.map((move) => piece(move, move === latest)),
      frames[decision].blunder && betterMove(frames[decision].blunder.better),
    );
  };

  /** Each piece keeps its place in the tray, played or not. */
  const trayShapes = () => {
    let [left, top, bottom] = [0, 0, 0];
    const shapes = Object.entries(facts.pieces).map(([pieceName, squares]) => {
      const [width, height] = [0, 1].map((axis) => 1 + Math.max(...squares.map((s) => s[axis])));
      if (left + width > TRAY_WIDTH) {
        left = 0;
        top = bottom + 0.5;
      }
      const d = outline(squares);
      const transform = `translate(${left} ${top})`;
      left += width + 0.6;
      bottom = Math.max(bottom, top + height);
      return { pieceName, d, transform };
    });
    return { shapes, viewBox: `0 0 ${TRAY_WIDTH} ${bottom}` };
  };
  const { shapes, viewBox } = trayShapes();

  const tray = (remaining) =>
    svg(
      "svg",
      {
        class: "tray",
        viewBox,
        role: "img",
        "aria-label": `Left: ${remaining.join(" ") || "none"}`,
      },
      shapes.map(({ pieceName, d, transform }) =>
        svg("path", { class: remaining.includes(pieceName) ? "body" : "placed", d, transform }),
      ),
    );

  const chip = (color) =>
    svg(
      "svg",
      { class: `chip ${COLORS[color]}`, viewBox: "0 0 1 1", role: "img" },
      svg("title", {}, COLORS[color]),
      svg("path", { class: "body", d: outline([[0, 0]]) }),
      svg("path", { class: "marks", d: marks(color, [[0, 0]]) }),
    );

  /** What a color has scored beyond its squares, in words. */
  const bonusOf = (view, color) => {
    const squares = [...view.board.join("")].filter((cell) => cell === String(color)).length;
    const bonus = view.points[color] - squares;
    const forSingle =
      bonus > ALL_PLACED_BONUS ? ` + ${bonus - ALL_PLACED_BONUS} for the single square last` : "";
    return bonus > 0 && `${squares} squares + ${ALL_PLACED_BONUS} for placing all${forSingle}`;
  };

  /** A color's tray of pieces, and a line on how the color stands. */
  const colorStock = (frame, color, withPoints) => {
    const view = frame.views.find(Boolean);
    const { remaining, points, out } = view;
    const corners = squaresOf(frame.overlay.corners[color]).length;
    const state = [
      `${remaining[color].length} left`,
      out[color] ? "out" : `${corners} open corner${corners === 1 ? "" : "s"}`,
    ];
    const seats = facts.color_seats[color];
    const bonus = seats.length === 1 && bonusOf(view, color);
    const parts = [
      withPoints && `${COLORS[color]}: ${points[color]}`,
      ...(bonus ? [bonus] : state),
    ];
    const next = seats[(shapes.length - remaining[color].length) % seats.length];
    const turns = ["The seats take turns with it", !out[color] && [". Next: ", name(names[next])]];
    return html(
      "div",
      { class: `stock ${COLORS[color]}` },
      tray(remaining[color]),
      html("p", { class: "aside", "data-steady": "" }, parts.filter(Boolean).join(" · ")),
      seats.length > 1 && html("p", { class: "aside", "data-steady": "" }, turns),
    );
  };

  const colorsOf = (test) =>
    facts.color_seats.flatMap((seats, color) => (test(seats) ? [color] : []));

  const panel = (frame, colors, title, extras, isSeat) =>
    html(
      "section",
      { class: `panel seat${colors.includes(frame.nextColor) ? " to-act" : ""}` },
      html("header", {}, colors.map(chip), html("h2", {}, title), extras),
      colors.map((color) => colorStock(frame, color, isSeat && colors.length > 1)),
    );

  const panels = (frame) => [
    names.map((bot, seat) => {
      const colors = colorsOf((seats) => seats.length === 1 && seats[0] === seat);
      const score = html("b", { class: "score", "data-seat": seat }, frame.scores[seat]);
      return panel(frame, colors, name(bot), [seatTags(frame, seat), score], true);
    }),
    colorsOf((seats) => seats.length > 1).map((color) =>
      panel(frame, [color], "Shared", tag("no score"), false),
    ),
  ];

  const scoring =
    options.scoring === "advanced" &&
    html(
      "p",
      { class: "aside scoring" },
      "A square is a point. Placing every piece adds 15, and 5 more if the single square is last.",
    );

  return (frames, decision) => {
    const nextColor = frames[decision + 1]?.events.find((event) => event.move)?.color;
    stage.replaceChildren(
      html(
        "div",
        { class: "blokus" },
        html("div", { class: "panel" }, board(frames, decision)),
        html("div", { class: "seats" }, panels({ ...frames[decision], nextColor })),
        scoring,
      ),
    );
  };
};
