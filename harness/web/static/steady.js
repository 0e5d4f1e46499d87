// Keeps a replay still as it plays. Each element with `data-steady` gets the greatest height that
// it needs in the match. Drawing every frame would take seconds, so only likely ones are measured.
{
  const WORDIEST = 12;
  const LONGEST_NOTE_SHOWN = 150;

  const wordsIn = (frame) =>
    frame.sentences.join().length +
    frame.faults.reduce((sum, fault) => sum + 100 + (fault.message?.length ?? 0), 0) +
    (frame.note ? 50 + Math.min(frame.note.length, LONGEST_NOTE_SHOWN) : 0);

  const likeliest = (frames, marks) => {
    const wordiest = frames.toSorted((a, b) => wordsIn(b) - wordsIn(a)).slice(0, WORDIEST);
    const major = frames.filter(
      (frame) => frame.blunder || harness.markOf(frame, marks) === "major",
    );
    const kindOf = (frame) => [frame.seat, frame.byStandIn, frame.events[0]?.type].join();
    const oneOfEachKind = new Map(frames.map((frame) => [kindOf(frame), frame])).values();
    return new Set([...wordiest, ...major, ...oneOfEachKind].map((frame) => frame.decision));
  };

  const steadyElements = () => [...document.querySelectorAll("[data-steady]")];

  /** Measure with `draw(decision)`. Returns the function to call after each later drawing. */
  harness.steadier = (frames, marks, draw) => {
    const heights = [];
    for (const element of steadyElements()) element.style.minHeight = "";
    for (const decision of likeliest(frames, marks)) {
      draw(decision);
      steadyElements().forEach((element, index) => {
        heights[index] = Math.max(heights[index] ?? 0, element.getBoundingClientRect().height);
      });
    }
    return () =>
      steadyElements().forEach((element, index) => {
        element.style.minHeight = `${heights[index]}px`;
      });
  };
}
