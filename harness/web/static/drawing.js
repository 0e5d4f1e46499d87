// Makes elements. Text only ever goes in as text, so no name or note can become markup.
{
  const fill = (element, attributes, children) => {
    for (const [key, value] of Object.entries(attributes)) {
      if (value !== null && value !== undefined) element.setAttribute(key, value);
    }
    element.append(...children.flat(3).filter((child) => child || child === 0));
    return element;
  };

  harness.html = (tag, attributes = {}, ...children) =>
    fill(document.createElement(tag), attributes, children);

  harness.svg = (tag, attributes = {}, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

  harness.name = (text) => harness.html("bdi", {}, text);

  harness.tag = (text, kind = "") => harness.html("span", { class: `tag ${kind}` }, text);

  /** What to say beside a seat's name: that a stand-in has it, or that it has won. */
  harness.seatTags = (frame, seat) => {
    const winner = frame.ranks?.[seat] === 1 && harness.tag("winner", "won");
    const label = frame.forfeited.includes(seat) ? harness.tag("stand-in", "bad") : winner;
    return label && harness.html("div", { class: "tags" }, label);
  };
}
