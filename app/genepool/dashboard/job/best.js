// The best candidate, in the user's own names.

import { fill, h, refill } from "../dom.js";
import { counted, number, text } from "../format.js";
import { routeRows } from "../pictures/fleet.js";
import { card, notice } from "../widgets/card.js";
import { table } from "../widgets/table.js";

const MOST_ITEMS = 100;
const MOST_BITS = 2000;
const OWN_CONSTRAINTS = { vehicle_routing: ["Required stops left out", "Rules broken by routes"] };

export function bestPanel(spec) {
  if (Array.isArray(spec.goal)) return null;
  const [remarks, items, values, limits] = [
    h("div", { class: "stack" }),
    h("div"),
    table(),
    table(5),
  ];
  const own = OWN_CONSTRAINTS[spec.fitness.type] ?? [];
  const copy = h("button", { class: "quiet", hidden: true }, "Copy as JSON");

  function update({ result: { best, report } }) {
    copy.hidden = !best || !navigator.clipboard;
    copy.onclick = async () => {
      await navigator.clipboard.writeText(JSON.stringify(best.x));
      fill(copy, "Copied");
      setTimeout(() => fill(copy, "Copy as JSON"), 1500);
    };
    if (!best)
      return refill(remarks, h("p", { class: "placeholder" }, "No candidate has a score."));
    const warnings = [...(report?.warnings ?? []), ...(report?.notes ?? [])];
    refill(
      remarks,
      describeNoise(best),
      warnings.map((words) => notice("warning", words)),
    );
    const rows = valuesOf(best.x, report, spec.encoding);
    if (rows) values.show(...rows);
    else refill(items, itemsOf(best.x, spec.encoding));
    limits.show(["Constraint", "Value", "Holds"], constraintsOf(best, [...own, ...spec.constraints]));
  }
  return { element: card("Best candidate", copy, items, values, limits, remarks), update };
}

function describeNoise({ measurements, fitness, standard_error: error }) {
  const mean = `${number(fitness)} ± ${number(error, 2)}`;
  return (
    measurements > 0 &&
    notice("info", `${mean}, from ${counted(measurements, "fresh measurement")}.`)
  );
}

/** Return a table's headings and rows, or null for a candidate that reads better as a list. */
function valuesOf(x, report, encoding) {
  if (report?.routes) return routeRows(report);
  if (report?.assignment) {
    const rows = report.assignment.map((each) => [each.facility, each.location, each.cost]);
    return [["Facility", "Location", "Cost"], rows];
  }
  if (report?.standard_errors) {
    const row = ([name, value]) => [name, value, report.standard_errors[name]];
    return [["Parameter", "Value", "Standard error"], Object.entries(x).map(row)];
  }
  if (report?.coefficients) {
    const rows = [...Object.entries(report.coefficients), ["(intercept)", report.intercept]];
    return [["Column", "Coefficient"], rows];
  }
  if (!Array.isArray(x)) return [["Variable", "Value"], Object.entries(x)];
  if (encoding.shape) {
    const headings = ["Row", ...x[0].slice(0, MOST_ITEMS).map((_, at) => String(at))];
    return [headings, x.map((row, at) => [`x[${at}]`, ...row.slice(0, MOST_ITEMS)])];
  }
  if (!["real", "integer"].includes(encoding.type)) return null;
  return [["Variable", "Value"], x.map((value, at) => [`x[${at}]`, value])];
}

function itemsOf(x, { type }) {
  const most = type === "binary" ? MOST_BITS : MOST_ITEMS;
  const shown = x.slice(0, most);
  const list =
    type === "binary"
      ? h("p", { class: "bits" }, shown.join(""))
      : h(
          type === "subset" ? "ul" : "ol",
          { class: "items" },
          shown.map((item) => h("li", {}, text(item))),
        );
  const rest = x.length > most ? `, of which the first ${number(most)} are shown` : "";
  return [
    list,
    h("p", { class: "hint" }, counted(x.length, type === "binary" ? "bit" : "item"), rest),
  ];
}

/** The values are the problem's own, then the job's formulas, then a black box's. */
function constraintsOf(best, formulas) {
  const name = (at) =>
    best.constraints.length === formulas.length ? formulas[at] : `Constraint ${at + 1}`;
  return best.constraints.map((value, at) => [
    name(at),
    value,
    value == null ? null : value <= 0 ? "yes" : "no",
  ]);
}
