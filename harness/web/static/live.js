// Under `harness serve`, redraws the page when the store has changed.
{
  const PAUSE_MS = 1000;
  // A slow page is asked for less often, to leave the machine to the tournament.
  const PAUSE_PER_MS_OF_WORK = 5;
  const offline = document.getElementById("offline");
  const main = document.getElementById("main");

  const fetchText = async (address) => {
    const response = await fetch(address);
    if (!response.ok) throw new Error(response.statusText);
    return response.text();
  };

  /** A key that finds the same element after a redraw, even if rows have changed places. */
  const identityOf = (element) => {
    const region = element.closest("[aria-label]")?.ariaLabel;
    const section = element.closest("section[id]")?.id;
    const own = element.getAttribute("href") ?? element.ariaLabel ?? element.textContent;
    return JSON.stringify([section, region, element.tagName, own]);
  };

  const replaceContent = (fresh) => {
    const identity = identityOf(document.activeElement);
    const alike = () =>
      [...main.querySelectorAll("a, button, [tabindex]")].filter((e) => identityOf(e) === identity);
    const focused = alike().indexOf(document.activeElement);
    const scrolled = new Map();
    for (const box of main.querySelectorAll(".scroll")) {
      scrolled.set(box.ariaLabel, [box.scrollLeft, box.scrollTop]);
    }
    main.dataset.stamp = fresh.dataset.stamp;
    main.replaceChildren(...fresh.childNodes);
    document.dispatchEvent(new Event("refreshed"));
    for (const box of main.querySelectorAll(".scroll")) {
      box.scrollTo(...(scrolled.get(box.ariaLabel) ?? [0, 0]));
    }
    if (focused >= 0) (alike()[focused] ?? alike()[0])?.focus({ preventScroll: true });
  };

  const refresh = async () => {
    if ((await fetchText(offline.dataset.address)) === main.dataset.stamp) return;
    const page = new DOMParser().parseFromString(await fetchText(location.href), "text/html");
    await harness.clickOver();
    replaceContent(page.getElementById("main"));
  };

  const poll = async () => {
    const started = performance.now();
    try {
      if (!document.hidden) await refresh();
      offline.hidden = true;
    } catch {
      offline.hidden = false;
    }
    const pause = Math.max(PAUSE_MS, PAUSE_PER_MS_OF_WORK * (performance.now() - started));
    setTimeout(poll, pause);
  };

  setTimeout(poll, PAUSE_MS);
}
