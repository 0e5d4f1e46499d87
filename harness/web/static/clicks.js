// A click is lost if its element is replaced between the press and the release. So whatever redraws
// a page by itself first awaits `harness.clickOver()`.
// These are plain scripts that share `harness`, because browsers load no modules from disk.
globalThis.harness = {};
{
  // On a touch screen, the click may come this long after the release.
  const LATEST_CLICK_MS = 350;
  let over = Promise.resolve();
  let release = null;
  let timer = null;

  const press = () => {
    clearTimeout(timer);
    if (release) return;
    over = new Promise((resolve) => {
      release = resolve;
    });
  };

  const releaseIn = (delay) => () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      release?.();
      release = null;
    }, delay);
  };

  const on = (types, listener) => {
    for (const type of types) window.addEventListener(type, listener, { capture: true });
  };

  // A select menu hides the release from the page, and is never redrawn, so it is ignored.
  on(["pointerdown"], (event) => event.target.closest("select") || press());
  on(["keydown"], (event) => event.key === " " && event.target.closest("th button") && press());
  on(["pointerup", "keyup"], releaseIn(LATEST_CLICK_MS));
  on(["click", "pointercancel", "contextmenu", "dragend"], releaseIn(0));
  window.addEventListener("blur", releaseIn(0));

  harness.clickOver = () => over;
}
