// Unpacks a replay into one frame for each step. harness/web/replay.py describes the deltas.
{
  const patched = (old, delta) => {
    if (Array.isArray(delta)) {
      if (delta.length === 1) return delta[0];
      const [start, count, items] = delta;
      return [...old.slice(0, start), ...items, ...old.slice(start + count)];
    }
    const copy = Array.isArray(old) ? [...old] : { ...old };
    for (const [key, change] of Object.entries(delta)) {
      if (Array.isArray(change) && change.length === 0) delete copy[key];
      else copy[key] = patched(old[key], change);
    }
    return copy;
  };

  const isForfeit = ([event]) => event.type === "forfeit";

  /** A step's faults. A seat is told only that a rival forfeited, so the details may be missing. */
  const faultsOf = (step) =>
    step.events.filter(isForfeit).map(([{ seat }, sentence]) => {
      const [, kind, message] = step.faults?.find((fault) => fault[0] === seat) ?? [];
      return { seat, kind: kind ?? "forfeit", message, sentence };
    });

  /** The frames as the seat `viewpoint` saw them, or with all that the page holds if it is null. */
  harness.framesOf = (replay, viewpoint) => {
    const steps =
      replay.seats?.[viewpoint]?.map((index) => replay.seatSteps[index]) ?? replay.steps;
    let position = {};
    let forfeited = [];
    return steps.map((step, decision) => {
      position = patched(position, step.delta);
      const { shared, own, scores, overlay } = position;
      const faults = faultsOf(step);
      forfeited = [...forfeited, ...faults.map((fault) => fault.seat)];
      const sentences = step.events.filter((each) => !isForfeit(each)).map((each) => each[1]);
      const next = steps[decision + 1];
      const isSecret = decision > 0 && !step.secret && sentences.length === 0;
      const unheard =
        isSecret && step.seat !== undefined && `${replay.names[step.seat]} decides in secret`;
      return {
        decision,
        seat: step.seat ?? null,
        micros: step.micros ?? null,
        note: step.note ?? null,
        blunder: step.blunder ?? null,
        secretAction: step.secret?.[0] ?? null,
        events: step.events.map(([event]) => event),
        sentences: [step.secret?.[1] ?? unheard, ...sentences].filter(Boolean),
        faults,
        forfeited,
        inherited: step.inherited ?? false,
        byStandIn: forfeited.includes(step.seat) && !step.inherited,
        views: own.map((part) => part && { ...shared, ...part }),
        scores,
        ranks: next ? null : replay.ranks,
        toAct: next?.seat === undefined ? [] : [next.seat],
        overlay,
      };
    });
  };
}
