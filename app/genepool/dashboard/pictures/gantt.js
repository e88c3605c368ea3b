// A timetable as a Gantt chart: a row for each machine, or with one machine, for each job.

import { counted, number } from "../format.js";
import { axis, color, plain, sample, seriesName } from "../plots/plot.js";

const MOST_BARS = 2000;
const MOST_LABELLED_BARS = 150;
const MOST_TICKS = 24;

export const gantt = {
  title: "Timetable",
  describe({ result: { report } }) {
    if (!report) return null;
    const { makespan, timetable, late } = report;
    const remarks = [
      `The last job ends at ${number(makespan)}.`,
      late && `Late: ${counted(late.length, "job")}.`,
      timetable.length > MOST_BARS &&
        `The first ${number(MOST_BARS)} of ${number(timetable.length)} operations are drawn.`,
    ];
    const figure = () => chart(timetable.slice(0, MOST_BARS), late ? "job" : "machine");
    return { figure, caption: remarks.filter(Boolean).join(" ") };
  },
};

function chart(entries, lane) {
  const positions = (key) =>
    new Map([...new Set(entries.map((entry) => entry[key]))].map((name, at) => [name, at]));
  const [lanes, jobs] = [positions(lane), positions("job")];
  const bars = (name, shown, shade, start, end) => ({
    name,
    type: "bar",
    orientation: "h",
    y: shown.map((entry) => lanes.get(entry[lane])),
    base: shown.map(start),
    x: shown.map((entry) => end(entry) - start(entry)),
    width: 0.7,
    hovertext: shown.map(
      (entry) => `${plain(entry.job)}: ${number(start(entry))} to ${number(end(entry))}`,
    ),
    hoverinfo: "text",
    marker: { color: shade },
  });
  const work = (name, shown, shade) =>
    bars(
      name,
      shown,
      shade,
      (entry) => entry.start,
      (entry) => entry.end,
    );

  function byMachine() {
    const palette = Array.from({ length: 8 }, (_, at) => color(seriesName(at)));
    const shades = entries.map((entry) => palette[jobs.get(entry.job) % palette.length]);
    const text =
      entries.length <= MOST_LABELLED_BARS ? entries.map((entry) => plain(entry.job, 20)) : null;
    const labels = { text, textposition: "inside", insidetextanchor: "middle", textangle: 0 };
    return [{ ...work("Jobs", entries, shades), ...labels, textfont: { color: color("surface") } }];
  }

  function byJob() {
    const due = entries.filter((entry) => entry.due != null);
    const setups = entries.filter((entry) => entry.setup);
    return [
      work(
        "On time",
        entries.filter((entry) => !entry.tardiness),
        color("accent"),
      ),
      work(
        "Late",
        entries.filter((entry) => entry.tardiness),
        color("bad"),
      ),
      bars(
        "Set-up",
        setups,
        color("muted", 0.4),
        (entry) => entry.start - entry.setup,
        (entry) => entry.start,
      ),
      {
        name: "Due",
        mode: "markers",
        x: due.map((entry) => entry.due),
        y: due.map((entry) => lanes.get(entry.job)),
        hovertemplate: "Due at %{x}<extra></extra>",
        marker: { color: color("text"), symbol: "diamond", size: entries.length > 50 ? 3 : 8 },
      },
    ];
  }

  const ticks = sample([...lanes], MOST_TICKS);
  const [tickvals, ticktext] = [ticks.map(([, at]) => at), ticks.map(([name]) => plain(name, 20))];
  return {
    traces: lane === "job" ? byJob() : byMachine(),
    layout: {
      barmode: "overlay",
      uniformtext: { mode: "hide", minsize: 10 },
      xaxis: axis("Time", { rangemode: "tozero" }),
      yaxis: axis("", {
        tickvals,
        ticktext,
        autorange: "reversed",
        showgrid: false,
        ticklabelstandoff: 6,
      }),
    },
  };
}
