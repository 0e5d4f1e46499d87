// Lets a person pick a piece, turn and flip it, and place it, by mouse, touch or keyboard.
harness.controls = ({ area, stage, replay, question, play, say }) => {
  const { html, svg } = harness;
  const { size, pieces } = replay.facts;
  const color = ["blue", "yellow", "red", "green"][question.turn.color];
  const board = stage.querySelector(".board");

  // A cell is a name such as "e10". A square is [x, y], from the board's top left corner.
  const squareOf = (cell) => [cell.charCodeAt(0) - 97, size - Number(cell.slice(1))];
  const cellOf = ([x, y]) => `${String.fromCharCode(97 + x)}${size - y}`;
  const extent = (squares, pick) => [0, 1].map((axis) => pick(...squares.map((s) => s[axis])));
  const shifted = (squares, [dx, dy]) => squares.map(([x, y]) => [x + dx, y + dy]);
  const keyOf = (squares) => squares.map(String).sort().join(" ");
  const atOrigin = (squares) => {
    const [x, y] = extent(squares, Math.min);
    return shifted(squares, [-x, -y]);
  };
  const shapeOf = (squares) => keyOf(atOrigin(squares));
  const turned = (squares) => squares.map(([x, y]) => [-y, x]);
  const flipped = (squares) => squares.map(([x, y]) => [-x, y]);
  const middleOf = (squares) => {
    const [low, high] = [extent(squares, Math.min), extent(squares, Math.max)];
    return [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2];
  };
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const boxes = (squares, gap) =>
    squares
      .map(([x, y]) => `M${x + gap} ${y + gap}h${1 - 2 * gap}v${1 - 2 * gap}h${2 * gap - 1}z`)
      .join("");

  const pieceOfShape = new Map();
  for (const [piece, drawn] of Object.entries(pieces)) {
    for (let squares of [drawn, flipped(drawn)]) {
      for (let turn = 0; turn < 4; turn++) {
        squares = turned(squares);
        pieceOfShape.set(shapeOf(squares), piece);
      }
    }
  }
  // A fit is a legal move, with its squares, its piece and the way that the piece is turned.
  const fits = question.legal.map((move) => {
    const squares = move.split(",").map(squareOf);
    const shape = shapeOf(squares);
    return { squares, shape, key: keyOf(squares), piece: pieceOfShape.get(shape) };
  });

  let held = null; // The squares that the chosen piece would cover.
  let wasHeldAtPress = false;
  const heldPiece = () => held && pieceOfShape.get(shapeOf(held));
  const fitsOf = (piece) => fits.filter((fit) => fit.piece === piece);
  const fitsAsHeld = () => fits.filter((fit) => fit.shape === shapeOf(held));
  const nearest = (options, spot) => {
    const gap = (fit) => distance(middleOf(fit.squares), spot);
    return options.toSorted((a, b) => gap(a) - gap(b))[0];
  };

  const spots = svg("path", { class: `spots ${color}` });
  const ghost = svg("path", { class: `ghost ${color}` });
  board.append(spots, ghost);

  /** Show the piece on these squares, pushed onto the board, and say whether it fits there. */
  const hold = (squares) => {
    const [low, high] = [extent(squares, Math.min), extent(squares, Math.max)];
    held = shifted(
      squares,
      [0, 1].map((axis) => Math.max(0, -low[axis]) + Math.min(0, size - 1 - high[axis])),
    );
    const alike = fitsAsHeld();
    const isLegal = alike.some((fit) => fit.key === keyOf(held));
    const covered = new Map(alike.flatMap((fit) => fit.squares).map((s) => [String(s), s]));
    spots.setAttribute("d", boxes([...covered.values()], 0));
    ghost.setAttribute("d", boxes(held, 0.1));
    ghost.classList.toggle("misfit", !isLegal);
    for (const button of tray.children) button.ariaPressed = button.dataset.piece === heldPiece();
    for (const button of tools.children) button.disabled = false;
    const where = `${heldPiece()} at ${held.map(cellOf).sort().join(", ")}`;
    const advice = alike.length ? "the shaded cells show where it does" : "turn or flip it";
    say(isLegal ? `${where} fits.` : `${where} does not fit; ${advice}.`);
  };

  /** Put these squares at a spot, or into a legal place that covers it. */
  const holdAt = (squares, spot) => {
    const covers = (fit) => fit.squares.some((square) => distance(square, spot) < 0.75);
    const alike = fits.filter((fit) => fit.shape === shapeOf(squares));
    const middle = middleOf(squares);
    const offset = [0, 1].map((axis) => Math.round(spot[axis] - middle[axis]));
    hold(nearest(alike.filter(covers), spot)?.squares ?? shifted(squares, offset));
  };

  const pick = (piece) => {
    hold(nearest(fitsOf(piece), held ? middleOf(held) : [size / 2, size / 2]).squares);
    board.focus({ preventScroll: true });
  };
  /** Move the held piece to its next legal place, or with a stride of -1, to the one before. */
  const nextFit = (stride) => {
    const places = fitsOf(heldPiece());
    const index = places.findIndex((fit) => fit.key === keyOf(held));
    const from = index < 0 && stride < 0 ? 0 : index;
    hold(places.at((from + stride) % places.length).squares);
  };
  const turn = () => holdAt(turned(held), middleOf(held));
  const flip = () => holdAt(flipped(held), middleOf(held));
  const place = () => play(held.map(cellOf).join(","));

  const button = (attributes, content, action) => {
    const element = html("button", { type: "button", ...attributes }, content);
    element.addEventListener("click", action);
    return element;
  };
  const pieceButton = (piece) => {
    const [x, y] = middleOf(pieces[piece]);
    const picture = svg(
      "svg",
      { viewBox: `${x - 2} ${y - 2} 5 5`, "aria-hidden": true },
      svg("path", { d: boxes(pieces[piece], 0.05) }),
    );
    const disabled = fitsOf(piece).length ? null : "";
    const attributes = { "data-piece": piece, "aria-label": piece, title: piece, disabled };
    return button(attributes, picture, () => pick(piece));
  };
  const unplaced = question.view.remaining[question.turn.color].toReversed();
  const tray = html("div", { class: `pieces ${color}` }, unplaced.map(pieceButton));
  const repeats = { "data-repeats": "", disabled: "" };
  const tools = html(
    "div",
    { class: "row" },
    button(repeats, "Turn", turn),
    button(repeats, "Flip", flip),
    button(repeats, "Next fit", () => nextFit(1)),
    button({ class: "main", id: "place", disabled: "" }, "Place", place),
  );
  const keys = "Arrows move it. R turns, F flips, N finds the next fit, and Enter places.";
  area.replaceChildren(
    html("h2", {}, `Your move, as ${color}`),
    tray,
    tools,
    html("p", { class: "aside keys" }, keys),
  );

  const spotOf = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = point.matrixTransform(board.getScreenCTM().inverse());
    return [x - 0.5, y - 0.5];
  };
  const isOnHeld = (spot) => held.some((square) => distance(square, spot) < 0.75);
  board.addEventListener("pointermove", (event) => {
    if (held && (event.pointerType === "mouse" || !wasHeldAtPress)) holdAt(held, spotOf(event));
  });
  // A finger cannot hover: its first tap moves the piece, and a tap on the piece places it.
  board.addEventListener("pointerdown", (event) => {
    if (!held) return say("Pick a piece first.");
    wasHeldAtPress = event.pointerType === "mouse" || isOnHeld(spotOf(event));
    if (!wasHeldAtPress) holdAt(held, spotOf(event));
  });
  board.addEventListener("click", () => held && wasHeldAtPress && place());
  board.addEventListener("contextmenu", (event) => {
    if (!held) return;
    event.preventDefault();
    holdAt(turned(held), spotOf(event));
  });

  const onKey = (event) => {
    const move = (offset) => () => hold(shifted(held, offset));
    const action = {
      arrowleft: move([-1, 0]),
      arrowright: move([1, 0]),
      arrowup: move([0, -1]),
      arrowdown: move([0, 1]),
      r: turn,
      f: flip,
      n: () => nextFit(event.shiftKey ? -1 : 1),
      escape: () => tray.querySelector("[aria-pressed=true]").focus(),
      enter: event.target === board && !event.repeat && place,
    }[event.key.toLowerCase()];
    if (!(held && action) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  board.setAttribute("tabindex", 0);
  board.setAttribute("role", "application");
  board.classList.add("in-play");
  for (const element of [board, tray, tools]) element.addEventListener("keydown", onKey);

  // Shows a hinted move.
  return (move) => {
    hold(move.split(",").map(squareOf));
    board.focus({ preventScroll: true });
  };
};
