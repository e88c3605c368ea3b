// A knapsack's items by weight and value, packed or left out.

import { number, text } from "../format.js";
import { axis, color, plain, sample } from "../plots/plot.js";

const MOST_POINTS = 2000;
const MOST_NAMES = 30;

export const knapsack = {
  title: "Packing",
  describe({ result: { best, report }, spec }) {
    if (!report) return null;
    const load = `It weighs ${text(report.weight)} of ${text(report.capacity)}`;
    const bound =
      report.upper_bound == null
        ? ""
        : ` No packing is worth more than ${number(report.upper_bound)}.`;
    const hasOneWeight = typeof spec.fitness.weights?.[0] === "number";
    return {
      figure: hasOneWeight && (() => figure(spec, best.x)),
      caption: `${load} and is worth ${number(report.value)}.${bound}`,
    };
  },
};

function figure({ fitness: { values, weights }, encoding }, x) {
  const nameOf = (at) => encoding.items?.[at] ?? at;
  const packed = new Set(x);
  const isPacked = (at) => (encoding.type === "binary" ? x[at] === 1 : packed.has(nameOf(at)));
  const items = sample([...values.keys()], MOST_POINTS);
  const trace = (name, shown, shade) => ({
    name,
    x: shown.map((at) => weights[at]),
    y: shown.map((at) => values[at]),
    text: shown.map((at) => plain(nameOf(at), 24)),
    mode: items.length > MOST_NAMES ? "markers" : "markers+text",
    textposition: "top center",
    cliponaxis: false,
    hovertemplate: "%{text}: worth %{y}, weighs %{x}<extra></extra>",
    marker: { color: shade, size: items.length > 200 ? 4 : 10 },
  });
  return {
    traces: [
      trace("Packed", items.filter(isPacked), color("accent")),
      trace(
        "Left out",
        items.filter((at) => !isPacked(at)),
        color("muted", 0.45),
      ),
    ],
    layout: {
      xaxis: axis("Weight", { rangemode: "tozero" }),
      yaxis: axis("Value", { rangemode: "tozero" }),
    },
  };
}
