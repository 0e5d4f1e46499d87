// The replay's controls: buttons, scrubber, keys, and the address of each decision.
{
  const byId = (id) => document.getElementById(id);
  const replay = JSON.parse(byId("replay-data").textContent);
  const last = replay.steps.length - 1;
  const draw = harness.viewer(byId("stage"), replay);
  const perspective = byId("perspective");
  const playShape = byId("play").querySelector("path");
  const SHAPES = { Play: playShape.getAttribute("d"), Pause: "M4 3h3v10H4zM9 3h3v10H9z" };
  // Browsers limit how often a page may rewrite its address.
  const ADDRESS_DELAY_MS = 150;

  let decision = 0;
  let viewpoint = null;
  let frames = [];
  let playTimer = null;
  let addressTimer = null;

  const addressOf = (at) => `#decision=${at}${viewpoint === null ? "" : `&seat=${viewpoint}`}`;

  const show = (wanted) => {
    decision = Math.max(0, Math.min(last, wanted));
    draw(frames, decision);
    byId("decision").replaceChildren(
      harness.describeDecision(frames[decision], replay.names, addressOf(decision)),
    );
    byId("decisions").replaceChildren(
      ...harness.listDecisions(frames, decision, replay.names, addressOf),
    );
    byId("counter").textContent = `${decision} / ${last}`;
    byId("scrubber").value = decision;
    byId("scrubber").ariaValueText = `Decision ${decision} of ${last}`;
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

  const advance = () => {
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
    viewpoint = isSeat ? Number(text) : null;
    frames = harness.framesOf(replay, viewpoint);
    if (perspective) perspective.value = viewpoint ?? "";
  };

  const followAddress = () => {
    const query = new URLSearchParams(location.hash.slice(1));
    clearTimeout(addressTimer);
    setPlaying(false);
    lookFrom(query.get("seat"));
    show(Number.parseInt(query.get("decision"), 10) || 0);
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
    const ownUse = event.key === " " ? "select, button, summary" : "select, pre, .scroll";
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.closest(ownUse)) return;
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
  window.addEventListener("hashchange", () => {
    // Other fragments, like the link that skips to the content, are not ours.
    if (location.hash && !location.hash.includes("=")) return;
    followAddress();
    byId("decision").scrollIntoView({ block: "nearest" });
  });
  followAddress();
}
