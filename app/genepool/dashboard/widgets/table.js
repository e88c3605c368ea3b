// A table of any length, which puts only its first rows on the page until more are asked for.

import { h, refill } from "../dom.js";
import { number, text } from "../format.js";

const MORE_ROWS = 200;

/** The result's `show(headings, rows)` takes a list of cells for each row: values or elements. */
export function table(firstRows = 10) {
  const grid = h("table");
  const more = h("button", { class: "quiet", type: "button", hidden: true });
  const element = h("div", { class: "table" }, h("div", { class: "scroller" }, grid), more);
  let limit = firstRows;

  element.show = (headings, rows) => {
    const shown = rows.slice(0, limit);
    const isNumeric = headings.map((_, at) => shown.some((row) => typeof row[at] === "number"));
    const kind = (at) => isNumeric[at] && "numeric";
    const heading = (name, at) => h("th", { scope: "col", class: kind(at) }, name);
    const cell = (value, at) => h("td", { class: kind(at) }, contentOf(value));
    const body = h(
      "tbody",
      {},
      shown.map((row) => h("tr", {}, row.map(cell))),
    );
    refill(grid, h("thead", {}, h("tr", {}, headings.map(heading))), body);
    element.hidden = !rows.length;
    more.hidden = rows.length <= limit;
    more.textContent = `Show more (${number(rows.length - shown.length)} left)`;
    more.onclick = () => {
      limit += MORE_ROWS;
      element.show(headings, rows);
    };
  };
  return element;
}

function contentOf(value) {
  if (value instanceof Node) return value.cloneNode(true);
  if (typeof value === "number") return number(value);
  const words = text(value);
  return value && typeof value === "object"
    ? h("span", { class: "long", title: words }, words)
    : words;
}
