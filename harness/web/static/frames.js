// Unpacks a replay into one frame for each decision. harness/web/replay.py describes the deltas.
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

  /** As `viewpoint`, a seat, saw the match; or with every secret, if that is null. */
  harness.framesOf = (replay, viewpoint) => {
    const sees = (seat) => viewpoint === null || seat === undefined || seat === viewpoint;
    let position = {};
    let forfeited = [];
    return replay.steps.map((step, decision) => {
      position = patched(position, step.delta);
      const { shared, own, scores, toAct, turn, overlay } = position;
      const faults = (step.faults ?? []).map(([seat, kind, message]) => ({ seat, kind, message }));
      forfeited = [...forfeited, ...faults.map((fault) => fault.seat)];
      const events = step.events.filter(([, , only]) => sees(only));
      const isLast = decision === replay.steps.length - 1;
      return {
        decision,
        seat: step.seat ?? null,
        micros: step.micros ?? null,
        note: sees(step.seat) ? (step.note ?? null) : null,
        secretAction: sees(step.seat) ? (step.secret ?? null) : null,
        events: events.map(([event]) => event),
        sentences: events.map(([, sentence]) => sentence),
        // A fault's message may quote the bot's money or cards.
        faults: faults.map((fault) => (sees(fault.seat) ? fault : { ...fault, message: null })),
        forfeited,
        views: own.map((part, seat) => (sees(seat) ? { ...shared, ...part } : null)),
        scores: scores.map((score, seat) => (isLast || sees(seat) ? score : null)),
        ranks: isLast ? replay.ranks : null,
        toAct,
        turn,
        overlay,
      };
    });
  };
}
