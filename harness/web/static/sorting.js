// Sorts a table by the column whose heading is clicked.
{
  // Each table's chosen order is kept here, so that it outlasts the page's live updates.
  const orders = new Map();
  const collator = new Intl.Collator(undefined, { numeric: true });

  const sortKey = (cell) => {
    const { value } = cell.dataset;
    if (value === undefined) return cell.textContent.trim();
    return value === "" ? null : Number(value);
  };

  const sort = (table, column, direction) => {
    const sign = direction === "ascending" ? 1 : -1;
    const rows = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[column]), row]);
    rows.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
    });
    table.tBodies[0].append(...rows.map(([, row]) => row));
    for (const heading of table.tHead.rows[0].cells) {
      heading.ariaSort = heading.cellIndex === column ? direction : null;
    }
    orders.set(table.dataset.sortable, [column, direction]);
  };

  const prepare = () => {
    for (const table of document.querySelectorAll("table[data-sortable]")) {
      for (const heading of table.querySelectorAll("th[data-first]")) {
        const button = document.createElement("button");
        button.type = "button";
        button.append(...heading.childNodes);
        heading.append(button);
        button.addEventListener("click", () => {
          const reversed = { ascending: "descending", descending: "ascending" }[heading.ariaSort];
          sort(table, heading.cellIndex, reversed ?? heading.dataset.first);
        });
      }
      const order = orders.get(table.dataset.sortable);
      if (order) sort(table, ...order);
    }
  };

  prepare();
  document.addEventListener("refreshed", prepare);
}
