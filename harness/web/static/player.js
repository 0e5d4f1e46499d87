// The replay's controls: buttons, scrubber, keys, and the address of each decision.
{
  const byId = (id) => document.getElementById(id);
  const replay = JSON.parse(byId("replay-data").textContent);
  const draw = harness.viewer(byId("stage"), replay);
  const perspective = byId("perspective");
  const playShape = byId("play").querySelector("path");
  const SHAPES = { Play: playShape.getAttribute("d"), Pause: "M4 3h3v10H4zM9 3h3v10H9z" };
  // Browsers limit how often a page may rewrite its address.
  const ADDRESS_DELAY_MS = 150;

  // "decision", or "move" for a seat that may know only of the moves that it was told about.
  const key = replay.noun.toLowerCase();

  let decision = 0;
  let viewpoint = null;
  let frames = [];
  let last = 0;
  let steady = null;
  let measuredWidth = 0;
  let cameByTab = false;
  let playTimer = null;
  let addressTimer = null;

  const addressOf = (at) => `#${key}=${at}${viewpoint === null ? "" : `&seat=${viewpoint}`}`;

  const drawDecision = (at) => {
    draw(frames, at);
    byId("decision").replaceChildren(harness.describeDecision(frames[at], replay, addressOf(at)));
  };

  const measure = () => {
    const { scrollX, scrollY } = window;
    measuredWidth = window.innerWidth;
    steady = harness.steadier(frames, replay.marks, drawDecision);
    show(decision);
    window.scrollTo(scrollX, scrollY);
  };

  const show = (wanted) => {
    decision = Math.max(0, Math.min(last, wanted));
    drawDecision(decision);
    steady();
    byId("decisions").replaceChildren(
      ...harness.listDecisions(frames, decision, replay.marks, addressOf),
    );
    byId("counter").textContent = `${decision} / ${last}`;
    byId("scrubber").value = decision;
    byId("scrubber").ariaValueText = `${replay.noun} ${decision} of ${last}`;
  };

  const goTo = (wanted) => {
    show(wanted);
    clearTimeout(addressTimer);
    const remember = () => history.replaceState(null, "", addressOf(decision));
    addressTimer = setTimeout(remember, ADDRESS_DELAY_MS);
  };

  const setPlaying = (playing) => {
    clearTimeout(playTimer);
    playTimer = playing ? setTimeout(advance, Number(byId("speed").value)) : null;
    const label = playing ? "Pause" : "Play";
    Object.assign(byId("play"), { ariaLabel: label, title: label });
    playShape.setAttribute("d", SHAPES[label]);
    // A screen reader could not keep up with every decision as it plays.
    byId("decision").ariaLive = playing ? "off" : "polite";
  };

  const advance = async () => {
    const timer = playTimer;
    await harness.clickOver();
    if (timer !== playTimer) return; // The click has stopped the playback.
    goTo(decision + 1);
    setPlaying(decision < last);
  };

  const togglePlaying = () => {
    if (playTimer === null && decision === last) goTo(0);
    setPlaying(playTimer === null);
  };

  const stopAt = (wanted) => {
    setPlaying(false);
    goTo(wanted);
  };

  const lookFrom = (text) => {
    const isSeat = perspective && replay.names.some((_, seat) => String(seat) === text);
    const wanted = isSeat ? Number(text) : null;
    if (frames.length && wanted === viewpoint) return;
    viewpoint = wanted;
    frames = harness.framesOf(replay, viewpoint);
    last = frames.length - 1;
    byId("scrubber").max = last;
    byId("counter").style.minWidth = `${2 * String(last).length + 2}ch`;
    byId("marks").replaceChildren(
      ...harness.drawMarks(frames, replay.marks).flat().filter(Boolean),
    );
    byId("blunders").replaceChildren(...harness.listBlunders(frames, addressOf));
    if (perspective) {
      perspective.value = viewpoint ?? "";
      const ending = document.querySelector(`template[data-viewpoint="${viewpoint ?? ""}"]`);
      byId("ending").replaceChildren(ending.content.cloneNode(true));
    }
    for (const link of document.querySelectorAll("a[data-forfeit]")) {
      const seat = Number(link.dataset.forfeit);
      link.href = addressOf(frames.findIndex((frame) => frame.forfeited.includes(seat)));
    }
    measure();
  };

  const followAddress = () => {
    const query = new URLSearchParams(location.hash.slice(1));
    clearTimeout(addressTimer);
    setPlaying(false);
    lookFrom(query.get("seat"));
    show(Number.parseInt(query.get(key) ?? query.get("decision"), 10) || 0);
  };

  const onKey = (event) => {
    const stride = event.shiftKey ? 10 : 1;
    const action = {
      ArrowLeft: () => stopAt(decision - stride),
      ArrowRight: () => stopAt(decision + stride),
      Home: () => stopAt(0),
      End: () => stopAt(last),
      " ": togglePlaying,
    }[event.key];
    if (event.key === "Tab") cameByTab = true;
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    // Space operates the focused control only if the user reached that control with Tab.
    const ownsSpace = cameByTab ? "select, button, summary" : "summary";
    const box = event.target.closest("pre, .scroll");
    const scrolls =
      box && (box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight);
    if (event.key === " " ? event.target.closest(ownsSpace) : scrolls) return;
    // Firefox operates a focused menu or button even after preventDefault, so drop the focus.
    if (event.target.closest(event.key === " " ? "select, button" : "select")) event.target.blur();
    event.preventDefault();
    action();
  };

  byId("first").addEventListener("click", () => stopAt(0));
  byId("previous").addEventListener("click", () => stopAt(decision - 1));
  byId("play").addEventListener("click", togglePlaying);
  byId("next").addEventListener("click", () => stopAt(decision + 1));
  byId("last").addEventListener("click", () => stopAt(last));
  byId("scrubber").addEventListener("input", (event) => stopAt(Number(event.target.value)));
  perspective?.addEventListener("change", () => {
    lookFrom(perspective.value);
    goTo(decision);
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("pointerdown", () => {
    cameByTab = false;
  });
  // Only the width affects wrapping. A phone's address bar changes the height all the time.
  window.addEventListener("resize", () => window.innerWidth !== measuredWidth && measure());
  window.addEventListener("hashchange", () => {
    // Other fragments, like the link that skips to the content, are not ours.
    if (location.hash && !location.hash.includes("=")) return;
    followAddress();
    byId("decision").scrollIntoView({ block: "nearest" });
  });
  followAddress();
}
