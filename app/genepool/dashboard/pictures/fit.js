// The fitted curve over the data, with the residuals below.

import { counted, number } from "../format.js";
import { axis, color, sample } from "../plots/plot.js";

const MOST_POINTS = 2000;

export const fit = {
  title: "Fit",
  describe({ result: { report }, spec }) {
    if (!report) return null;
    const rows = report.observed.length;
    const drawn = rows > MOST_POINTS ? `, of which ${number(MOST_POINTS)} are drawn` : "";
    const quality = `RMSE ${number(report.rmse, 4)}, R² ${number(report.r_squared)}`;
    return {
      figure: () => figure(report, spec.fitness.response),
      caption: `${quality}, on ${counted(rows, "row")}${drawn}.`,
      rows: [
        ["Outlier", "Residual"],
        report.outliers.map((each) => [`Row ${each.row}`, each.residual]),
      ],
    };
  },
};

function figure({ column, observed, fitted, residuals, outliers }, response) {
  // A model of several columns has no one curve, so the data is shown against its predictions.
  const across = column?.values ?? fitted;
  const rows = sample([...observed.keys()], MOST_POINTS).sort((a, b) => across[a] - across[b]);
  const stray = sample(outliers, MOST_POINTS / 4).map((outlier) => outlier.index);
  const trace = (name, shown, values, style) => ({
    name,
    x: shown.map((row) => across[row]),
    y: shown.map((row) => values[row]),
    hovertemplate: "%{x:.6~g}, %{y:.6~g}",
    mode: "markers",
    ...style,
  });
  const size = rows.length > 300 ? 3 : 6;
  const dots = { marker: { color: color("muted", 0.75), size } };
  const rings = {
    marker: { color: color("bad"), size: 11, symbol: "circle-open" },
    legendgroup: "stray",
  };
  const below = { yaxis: "y2", showlegend: false };
  return {
    traces: [
      trace("Observed", rows, observed, dots),
      trace("Fitted", rows, fitted, {
        mode: "lines",
        line: { color: color("accent"), width: 2.5 },
      }),
      trace("Outlier", stray, observed, rings),
      trace("Residual", rows, residuals, { ...dots, ...below }),
      trace("Outlier", stray, residuals, { ...rings, ...below }),
    ],
    layout: {
      xaxis: axis(column?.name ?? "Fitted value", { anchor: "y2" }),
      yaxis: axis(response, { domain: [0.33, 1] }),
      yaxis2: axis("Residual", {
        domain: [0, 0.26],
        zeroline: true,
        zerolinecolor: color("accent"),
        nticks: 4,
      }),
    },
  };
}
