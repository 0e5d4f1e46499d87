// The controls of a game that brings none of its own: a button for each legal action.
harness.controls = ({ area, question, play }) => {
  const { html } = harness;
  const buttons = question.legal.map((action) => {
    const label = typeof action === "string" ? action : JSON.stringify(action);
    const button = html("button", { type: "button" }, label);
    button.addEventListener("click", () => play(action));
    return button;
  });
  area.replaceChildren(html("h2", {}, "Your move"), html("div", { class: "row long" }, buttons));
  return () => {};
};
