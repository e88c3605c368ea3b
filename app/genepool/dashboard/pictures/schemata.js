// How many members carry each schema, generation by generation.

import { axis, color, plain, seriesName } from "../plots/plot.js";

export const schemata = {
  title: "Schema counts",
  describe({ history, spec }) {
    if (!history.length) return null;
    const patterns = spec.algorithm.schemata.map((schema) => schema.pattern);
    const trace = (pattern, at) => ({
      name: plain(pattern, 32),
      x: history.map((row) => row.generation),
      y: history.map((row) => row[`schema_count:${pattern}`]),
      line: { color: color(seriesName(at)), width: 2 },
      mode: history.length > 1 ? "lines" : "markers",
    });
    const layout = () => ({
      showlegend: true,
      hovermode: "x unified",
      xaxis: axis("Generation"),
      yaxis: axis("Carriers", { rangemode: "tozero" }),
    });
    const now = (pattern) =>
      ["count", "mean"].map((kind) => history.at(-1)[`schema_${kind}:${pattern}`]);
    return {
      figure: () => ({ traces: patterns.map(trace), layout: layout() }),
      rows: [
        ["Schema", "Carriers now", "Their mean fitness"],
        patterns.map((each) => [each, ...now(each)]),
      ],
    };
  },
};
