// Lets a person offer a card, add a second, bid, name a price, buy or pass.
harness.controls = ({ area, stage, replay, question, play }) => {
  const { html, name } = harness;
  const { legal, view } = question;
  const { phase } = question.turn;
  const { lot } = view;
  const TITLES = {
    offer: "Offer a painting",
    second_card: "Add a second painting?",
    open: "Your bid",
    one_offer: "Your one bid",
    sealed: "Your sealed bid",
    set_price: "Name your price",
    fixed_price: `Buy it for ${lot?.price}?`,
  };

  const titled = (word) => word[0].toUpperCase() + word.slice(1);
  const isSame = (a, b) => ["type", "artist", "auction"].every((key) => a[key] === b[key]);
  const buttons = new Map();
  const button = (action, attributes, ...content) => {
    const element = html("button", { type: "button", ...attributes }, content);
    element.addEventListener("click", () => play(action));
    buttons.set(action, element);
    return element;
  };

  // The viewer has drawn this seat's hand, in the order of its view.
  const drawn = stage.querySelectorAll(".hand .art-card");
  const cardButton = (action) => {
    const picture = drawn[view.hand.findIndex((c) => isSame({ ...c, type: "offer" }, action))];
    const label = picture.querySelector("title").textContent;
    const caption = html("small", {}, action.auction.replace("_", " "));
    return button(action, { "aria-label": label }, picture.cloneNode(true), caption);
  };

  const range = legal.find((action) => "max" in action);
  const amount =
    range &&
    html("input", {
      type: "number",
      inputmode: "numeric",
      id: "amount",
      min: range.amount,
      max: range.max,
      value: range.amount,
      "data-first": "",
      "aria-label": `Amount, from ${range.amount} to ${range.max}`,
    });
  const amountForm = () => {
    const step = (by, label) => {
      const element = html("button", { type: "button", "data-repeats": "" }, label);
      element.addEventListener("click", () => {
        amount.value = Math.max(range.amount, Math.min(range.max, Number(amount.value) + by));
      });
      return element;
    };
    const submit = html("button", { class: "main" }, range.type === "bid" ? "Bid" : "Ask");
    // The rules, and not the browser, say what is wrong with an amount.
    const form = html(
      "form",
      { class: "row amount", novalidate: "" },
      [amount, submit],
      [step(-5, "−5"), step(-1, "−1"), step(1, "+1"), step(5, "+5")],
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      play({ type: range.type, amount: amount.value === "" ? null : Number(amount.value) });
    });
    amount.addEventListener("focus", () => amount.select());
    return form;
  };

  const facts = [
    lot?.cards.length > 0 && `On sale: ${lot.cards.length} ${titled(lot.cards[0].artist)}. `,
    lot?.high_bid > 0 && [name(replay.names[lot.high_bidder]), ` has bid ${lot.high_bid}. `],
    range ? `From ${range.amount} to ${range.max}.` : `You have ${view.money}.`,
  ];
  const cards = legal.filter((action) => action.type === "offer").map(cardButton);
  const plain = legal
    .filter((action) => ["buy", "pass"].includes(action.type))
    .map((action) => button(action, { id: action.type, class: "wide" }, titled(action.type)));
  const parts = [
    html("h2", {}, TITLES[phase]),
    html("p", { class: "aside", id: "limits" }, facts),
    cards.length > 0 && html("div", { class: "row offers" }, cards),
    range && amountForm(),
    plain.length > 0 && html("div", { class: "row" }, plain),
  ];
  area.replaceChildren(...parts.filter(Boolean));

  // Shows a hinted action.
  return (action) => {
    if ("amount" in action) amount.value = action.amount;
    const offered = [...buttons.keys()].find((choice) => isSame(choice, action));
    const hinted = buttons.get(offered) ?? amount;
    hinted.classList.add("hinted");
    hinted.focus({ preventScroll: true });
  };
};
