// The field that uploads a file and shows what the service read from it.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
import { counted } from "../format.js";
import { notice } from "../widgets/card.js";
import { table } from "../widgets/table.js";
import { change, fieldsOf, fold, labelled } from "./fields.js";
import { setAt, valueAt } from "./json.js";

const MOST_COLUMNS = 30;
const INLINE_DATA = ["columns", "coordinates", "matrix", "times", "labels"];
const uploads = new Map();

const FORMATS = new Map(Object.entries({ tsp: "tsplib", atsp: "tsplib", vrp: "vrplib" }));

/** Return the dataset's id. `options` say how to read a table. */
export async function upload(file, options = {}) {
  const format = FORMATS.get(file.name.split(".").at(-1).toLowerCase()) ?? "table";
  const query = new URLSearchParams({ format, ...options });
  const response = await request(`/v1/datasets?${query}`, { method: "POST", body: file });
  const { id } = await response.json();
  uploads.set(id, { file, options });
  return id;
}

export function datasetField(form, path) {
  const id = valueAt(form.draft, path);
  const input = h("input", { type: "file" });
  const hint = "A table (CSV, TSV or xlsx), or for routes, a TSPLIB or VRPLIB file.";
  const field = labelled(path, input, hint, "Data file");
  const [preview, reading] = [h("div", { class: "stack preview" }), h("div", { class: "stack" })];
  const fail = (error) => fill(preview, notice("error", error.message));

  function use(id) {
    change(form, path, id);
    form.redraw(path);
  }

  async function read(file, options) {
    fill(preview, h("p", { class: "hint" }, `Reading ${file.name}…`));
    const id = await upload(file, options).catch((error) => void fail(error));
    if (!id) return;
    for (const name of INLINE_DATA) setAt(form.draft, [...path.slice(0, -1), name], undefined);
    use(id);
  }

  function offerOptions({ file, options }) {
    const own = { schemas: form.schemas, draft: { upload: { ...options } }, changed() {} };
    const fields = fieldsOf(own, ["upload"], form.schemas.options("/v1/datasets", "post"));
    const onclick = () => read(file, own.draft.upload);
    const again = h("p", {}, h("button", { type: "button", onclick }, "Read again"));
    const content = h("div", { class: "stack" }, h("div", { class: "fields" }, fields), again);
    fill(reading, fold("Read it another way", content));
  }

  input.onchange = () => {
    const [file] = input.files;
    if (!file) return;
    offerOptions({ file });
    read(file);
  };
  if (uploads.has(id)) offerOptions(uploads.get(id));
  if (String(id).startsWith("@"))
    fill(preview, notice("info", `The job names ${id.slice(1)}. Choose that file above.`));
  if (typeof id === "string" && /^[\w-]+$/.test(id)) {
    const onclick = () => use(undefined);
    const remove = h("button", { type: "button", class: "quiet", onclick }, "Remove");
    get(`/v1/datasets/${id}`).then((summary) => fill(preview, describe(summary, remove)), fail);
  }
  field.append(preview, reading);
  return field;
}

function describe({ id, cities, stops, rows, columns, preview, notes = [] }, remove) {
  const size = columns
    ? `${counted(rows, "row")}, ${counted(columns.length, "column")}`
    : counted(cities ?? stops, "place");
  const firstRows = table();
  if (columns) {
    const first = (cells) => cells.slice(0, MOST_COLUMNS);
    firstRows.show(
      first(columns).map((column) => column.name),
      preview.slice(0, 3).map(first),
    );
  }
  return [
    h("p", {}, h("strong", {}, uploads.get(id)?.file.name ?? id), ` · ${size} `, remove),
    firstRows,
    notes.map((note) => notice("info", note)),
  ];
}
