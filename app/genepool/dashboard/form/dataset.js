// The field that uploads a file and shows what the service read from it.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { notice } from "../widgets/card.js";
import { table } from "../widgets/table.js";
import { change, labelled } from "./fields.js";
import { setAt, valueAt } from "./json.js";

const MOST_COLUMNS = 30;
const INLINE_DATA = ["columns", "coordinates", "matrix", "times", "labels"];
const filenames = new Map();

/** Return the dataset's id. */
export async function upload(content, filename) {
  const format = /\.a?tsp$/i.test(filename) ? "tsplib" : "table";
  const response = await request(`/v1/datasets?format=${format}`, {
    method: "POST",
    body: content,
  });
  const { id } = await response.json();
  filenames.set(id, filename);
  return id;
}

export function datasetField(form, path) {
  const input = h("input", { type: "file" });
  const field = labelled(
    path,
    input,
    "A table (CSV, TSV or xlsx), or for a tour, a TSPLIB file.",
    "Data file",
  );
  const preview = h("div", { class: "stack preview" });
  const fail = (error) => fill(preview, notice("error", error.message));

  function use(id) {
    change(form, path, id);
    form.redraw(path);
  }
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    fill(preview, h("p", { class: "hint" }, `Reading ${file.name}…`));
    try {
      const id = await upload(file, file.name);
      for (const name of INLINE_DATA) setAt(form.draft, [...path.slice(0, -1), name], undefined);
      use(id);
    } catch (error) {
      fail(error);
    }
  };
  const id = valueAt(form.draft, path);
  if (typeof id === "string" && /^[\w-]+$/.test(id)) {
    const remove = h(
      "button",
      { type: "button", class: "quiet", onclick: () => use(undefined) },
      "Remove",
    );
    get(`/v1/datasets/${id}`).then((summary) => fill(preview, describe(summary, remove)), fail);
  }
  field.append(preview);
  return field;
}

function describe({ id, cities, rows, columns, preview, notes = [] }, remove) {
  const size = columns
    ? `${counted(rows, "row")}, ${counted(columns.length, "column")}`
    : counted(cities, "place");
  const firstRows = table();
  if (columns) {
    const first = (cells) => cells.slice(0, MOST_COLUMNS);
    firstRows.show(
      first(columns).map((column) => column.name),
      preview.slice(0, 3).map(first),
    );
  }
  return [
    h("p", {}, h("strong", {}, filenames.get(id) ?? id), ` · ${size} `, remove),
    firstRows,
    notes.map((note) => notice("info", note)),
  ];
}
