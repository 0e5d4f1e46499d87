// A person's seat: follows the server's state, plays out the others' moves, and sends the person's.
{
  const { html, name } = harness;
  const byId = (id) => document.getElementById(id);
  const [stage, choices, message, pace] = ["stage", "choices", "message", "pace"].map(byId);
  const RETRY_MS = 1000;

  let state = { version: null };
  let frames = [];
  let shown = -1;
  let draw = null;
  let timer = null;
  let showHint = null;
  let usesKeyboard = false;

  const say = (text, isBad = false) => {
    message.textContent = text;
    message.className = isBad ? "bad" : "";
  };

  const send = async (command, fields = {}) => {
    const body = JSON.stringify({ version: state.version, ...fields });
    const headers = { "Content-Type": "application/json" };
    try {
      const reply = await (await fetch(command, { method: "POST", headers, body })).json();
      if (reply.refused) say(reply.refused, true);
      return reply;
    } catch {
      return { refused: "closed" }; // The next request for the state reports the closure.
    }
  };

  const sentencesOf = (frame) => [...frame.faults.map((f) => f.sentence), ...frame.sentences];

  const drawShown = () => {
    const past = frames.slice(0, shown + 1);
    draw(past, shown);
    const told = past.filter((frame) => sentencesOf(frame).length);
    const item = (frame) =>
      html(
        "li",
        { class: harness.markOf(frame, state.replay.marks) },
        sentencesOf(frame).join(". "),
      );
    byId("moves").replaceChildren(...told.map(item).reverse());
    byId("latest").textContent = told.length ? `${sentencesOf(told.at(-1)).join(". ")}.` : "";
  };

  const result = () => {
    const { names, ranks, viewpoint } = state.replay;
    const { scores, forfeited } = frames.at(-1);
    const isShared = ranks.filter((rank) => rank === ranks[viewpoint]).length > 1;
    const won = isShared ? "You share the win" : "You win";
    const row = (seat) =>
      html(
        "tr",
        {},
        html("td", { class: "rank" }, ranks[seat]),
        html("th", { scope: "row", class: "text" }, name(names[seat])),
        html("td", {}, forfeited.includes(seat) ? "forfeit" : scores[seat]),
      );
    const order = [...names.keys()].sort((a, b) => ranks[a] - ranks[b]);
    const rematch = html("button", { type: "button", id: "rematch", class: "main" }, "Rematch");
    rematch.addEventListener("click", () => send("rematch"));
    return [
      html("h2", {}, ranks[viewpoint] === 1 ? won : `You are number ${ranks[viewpoint]}`),
      html("table", { id: "result" }, html("tbody", {}, order.map(row))),
      html(
        "div",
        { class: "row" },
        html("a", { href: "replay", target: "_blank", id: "replay" }, "Watch the replay"),
        rematch,
      ),
    ];
  };

  const setPhase = (phase) => {
    byId("table").dataset.phase = phase;
    byId("undo").disabled = !(state.canUndo && ["turn", "over"].includes(phase));
    byId("hint").disabled = phase !== "turn";
  };

  /** Everything has been shown, so it is time for the person's move or the result. */
  const settle = () => {
    setPhase(state.phase);
    if (state.phase === "over") choices.replaceChildren(...result());
    if (state.phase === "turn") {
      const play = (action) => send("act", { action });
      const { replay, question } = state;
      showHint = harness.controls({ area: choices, stage, replay, question, play, say });
    }
    const first = choices.querySelector("[data-first]") ?? choices.querySelector(":enabled, a");
    if (usesKeyboard) first?.focus({ preventScroll: true });
  };

  const advance = () => {
    const delay = Number(pace.value);
    shown = delay ? Math.min(shown + 1, frames.length - 1) : frames.length - 1;
    drawShown();
    timer = shown < frames.length - 1 ? setTimeout(advance, delay) : null;
    if (!timer) settle();
  };

  const follow = (fresh) => {
    const isFromScratch = fresh.take !== state.take || !draw;
    state = fresh;
    choices.replaceChildren();
    say("");
    setPhase("waiting");
    if (!state.replay) return;
    frames = harness.framesOf(state.replay, null);
    if (state.phase === "turn") frames.at(-1).toAct = [state.replay.viewpoint];
    if (isFromScratch) {
      // After a reload or an undo, only what came since the person's last move is played out.
      draw = harness.viewer(stage, state.replay);
      const own = frames.findLastIndex((frame) => frame.seat === state.replay.viewpoint);
      const isNew = own < 0 && !frames.some((frame) => frame.inherited);
      shown = isNew ? -1 : frames.length - 1;
      clearTimeout(timer);
      advance();
    } else if (!timer) {
      // The person's own move stays in view for as long as any other.
      const isOwn = frames[shown + 1]?.seat === state.replay.viewpoint;
      timer = setTimeout(advance, isOwn || shown === frames.length - 1 ? 0 : Number(pace.value));
    }
  };

  const watch = async () => {
    for (;;) {
      try {
        const response = await fetch(`state?known=${state.version}`);
        if (response.status === 204) continue;
        follow(await response.json());
      } catch (error) {
        if (!(error instanceof TypeError || error instanceof SyntaxError)) throw error;
        choices.replaceChildren();
        setPhase("closed");
        say("The table is closed, since its command has ended.", true);
        state = { ...state, version: null };
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  };

  byId("undo").addEventListener("click", () => send("undo"));
  byId("hint").addEventListener("click", async () => {
    const { version } = state;
    const { action, words, refused } = await send("hint");
    if (refused || version !== state.version) return;
    showHint(action);
    say(`Hint: ${words}.`);
  });
  // The second click of a double click must not answer the next question.
  byId("table").addEventListener(
    "click",
    (event) => {
      const isSecond = event.detail > 1 && event.pointerType !== "touch";
      if (!isSecond || event.target.closest("[data-repeats]")) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  document.addEventListener("keydown", (event) => {
    usesKeyboard = true;
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  document.addEventListener("pointerdown", () => {
    usesKeyboard = false;
  });
  pace.value = localStorage.getItem("pace") ?? pace.value;
  pace.addEventListener("change", () => localStorage.setItem("pace", pace.value));
  watch();
}
