"use strict";

const ROWS_ADDED = 200;
const collator = new Intl.Collator("en", { numeric: true });
const formatted = (count) => count.toLocaleString("en");
const ascending = (one, other) => (one > other) - (one < other);

// How a column sorts, by its class. A number that is unknown comes below all others.
const ORDERS = {
  number: { key: (text) => (/^\d/.test(text) ? parseFloat(text.replaceAll(",", "")) : -1), compare: ascending },
  hex: { key: BigInt, compare: ascending },
  word: { key: String, compare: collator.compare },
  name: { key: String, compare: collator.compare },
};

function sorted(rows, column, { key, compare }, descending) {
  return rows
    .map((row) => ({ row, key: key(row[column]) }))
    .sort((one, other) => (descending ? -1 : 1) * compare(one.key, other.key))
    .map(({ row }) => row);
}

function addControls(card) {
  const [filter, status, body, more, data] = ["input", "[role=status]", "tbody", ".more", "script"].map((selector) =>
    card.querySelector(selector),
  );
  const titles = [...card.querySelectorAll("th")];
  const firstRows = body.rows.length;
  let rows = JSON.parse(data.textContent);
  let limit = firstRows;

  function rowElement(cells) {
    const row = document.createElement("tr");
    cells.forEach((textContent, column) =>
      Object.assign(row.insertCell(), { textContent, className: titles[column].className }),
    );
    return row;
  }

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const matching = wanted ? rows.filter((row) => row.some((cell) => cell.toLowerCase().includes(wanted))) : rows;
    body.replaceChildren(...matching.slice(0, limit).map(rowElement));
    status.textContent = `${formatted(body.rows.length)} of ${formatted(matching.length)}${wanted && " matching"} shown`;
    more.hidden = matching.length <= limit;
  }

  titles.forEach((title, column) => {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    button.addEventListener("click", () => {
      const before = title.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : title.className === "number";
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      title.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows = sorted(rows, column, ORDERS[title.className], descending);
      draw();
    });
  });
  filter.addEventListener("input", () => {
    limit = firstRows;
    draw();
  });
  more.addEventListener("click", () => {
    const firstNew = limit;
    limit += ROWS_ADDED;
    draw();
    // The button has moved far down or is gone, so the keyboard goes on from the new rows.
    Object.assign(body.rows[firstNew], { tabIndex: -1 }).focus();
  });
  filter.hidden = false;
  draw();
}

function showTypeOfTile(event) {
  const tile = event.target.closest("[data-type]");
  if (!tile) return;
  const filter = document.querySelector("#types input");
  filter.value = tile.dataset.type;
  filter.dispatchEvent(new Event("input"));
  filter.focus({ preventScroll: true });
  filter.closest("section").scrollIntoView();
}

document.querySelectorAll(".table").forEach(addControls);
document.querySelector(".treemap")?.addEventListener("click", showTypeOfTile);
