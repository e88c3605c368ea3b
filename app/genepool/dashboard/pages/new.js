// A new job, from an example, a file or an earlier job.

import { fill, h } from "../dom.js";
import { editor } from "../form/editor.js";
import { isObject, parse } from "../form/json.js";
import { loadSchemas } from "../form/schemas.js";
import { listStarters, loadClone } from "../form/starters.js";
import { label } from "../format.js";
import { notice } from "../widgets/card.js";

export async function show({ root, query }) {
  document.title = "New job · Genepool";
  const [schemas, starters] = await Promise.all([loadSchemas(), listStarters()]);
  const [form, trouble] = [editor(schemas), h("div", { class: "stack" })];
  const heading = h("summary", {}, "Choose a starting point");
  const gallery = h("details", { class: "more", open: true }, heading);
  let latest;

  async function startFrom(name, load) {
    const loading = (latest = load());
    try {
      const draft = await loading;
      if (loading !== latest) return;
      form.edit(draft);
      fill(trouble);
      fill(heading, `Started from: ${name}`).focus();
      gallery.open = false;
    } catch (error) {
      fill(trouble, notice("error", `${name}: ${error.message}`));
    }
  }

  const tile = (name, type, onclick) =>
    h("button", { class: "starter", onclick }, h("span", {}, name), h("code", {}, type));
  const file = h("input", {
    type: "file",
    accept: ".json",
    hidden: true,
    "aria-label": "A job's JSON file",
  });
  file.onchange = () => startFrom(file.files[0].name, () => readJob(file.files[0]));
  const tiles = [
    starters.map(({ name, type, load }) => tile(label(name), type, () => startFrom(name, load))),
    tile("Open a job's file", ".json", () => file.click()),
    tile("Start with an empty form", "any", () => startFrom("an empty form", async () => ({}))),
  ];
  gallery.append(h("div", { class: "starters" }, tiles), file);
  fill(root, h("h1", {}, "New job"), gallery, trouble, form);
  if (query.has("from"))
    await startFrom(`job ${query.get("from")}`, () => loadClone(query.get("from")));
}

async function readJob(file) {
  const job = parse(await file.text());
  if (!isObject(job)) throw new Error("A job is a JSON object");
  return job;
}
