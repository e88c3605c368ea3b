// Edits one draft in two ways, as a form and as JSON, and has the service check it meanwhile.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, duration } from "../format.js";
import { card, notice } from "../widgets/card.js";
import { datasetField } from "./dataset.js";
import { showDefaults, showErrors, unreadableFields } from "./errors.js";
import { tooLong } from "./inputs.js";
import { isObject, parse, pretty } from "./json.js";
import { sectionsOf } from "./sections.js";

const PAUSE_IN_TYPING = 350;
const LONGEST_EDITABLE = 200_000;

/** The result's `edit(draft)` replaces what is being edited. */
export function editor(schemas) {
  const form = { schemas, draft: {}, changed, redraw, custom: { "fitness.dataset": datasetField } };
  const [sections, source] = [h("div", { class: "stack" }), h("div")];
  const verdict = h("div", { class: "stack verdict", "aria-live": "polite" });
  const json = h("textarea", {
    "aria-label": "The job as JSON",
    spellcheck: "false",
    oninput: readJson,
  });
  const start = h("button", { class: "primary" }, "Start job");
  const side = h("aside", {}, card("Job", start, verdict, source));
  const element = h(
    "form",
    { class: "editor", novalidate: true, hidden: true, onsubmit },
    sections,
    side,
  );
  let timer, submission, syntaxError;

  function readJson() {
    try {
      const draft = parse(json.value);
      if (!isObject(draft)) throw new Error("A job is an object");
      [form.draft, syntaxError] = [draft, null];
      redraw();
    } catch (error) {
      syntaxError = { loc: [], msg: `This is not a job's JSON: ${error.message}` };
    }
    checkSoon();
  }

  /** Rebuild the fields, and give the focus to the one at `path`. */
  function redraw(path) {
    fill(sections, sectionsOf(form));
    if (path) sections.querySelector(`[data-path='${JSON.stringify(path)}'] input`)?.focus();
  }

  function changed() {
    const written = pretty(form.draft);
    syntaxError = null;
    if (written.length > LONGEST_EDITABLE) fill(source, tooLong(written));
    else fill(source, Object.assign(json, { value: written }));
    checkSoon();
  }

  function checkSoon() {
    // Sending one draft twice, as after a lost answer, must give one job.
    submission = crypto.getRandomValues(new Uint32Array(4)).join("-");
    clearTimeout(timer);
    timer = setTimeout(check, PAUSE_IN_TYPING);
  }

  async function send(path, headers) {
    const errors = syntaxError ? [syntaxError] : unreadableFields(sections);
    if (errors.length) throw { errors };
    return post(path, form.draft, headers);
  }

  async function check() {
    const checked = submission;
    try {
      const spec = await send("/v1/jobs/validate");
      if (checked !== submission) return;
      showErrors(sections, []);
      showDefaults(sections, spec);
      fill(verdict, notice("info", h("strong", {}, "Ready. "), plan(spec)));
    } catch (error) {
      if (checked === submission) refuse(error);
    }
  }

  /** Return the control of the first bad field. */
  function refuse({ message, errors = [] }) {
    const controls = showErrors(sections, errors);
    const describe = ({ loc, msg }) =>
      notice("error", loc.length > 0 && h("code", {}, loc.join(".")), " ", msg);
    fill(verdict, errors.length ? errors.slice(0, 3).map(describe) : notice("error", message));
    return controls.find(Boolean);
  }

  async function onsubmit(event) {
    event.preventDefault();
    clearTimeout(timer);
    try {
      const { id } = await send("/v1/jobs", { "Idempotency-Key": submission });
      location.hash = `#/jobs/${id}`;
    } catch (error) {
      refuse(error)?.focus();
    }
  }

  element.edit = (draft) => {
    [form.draft, element.hidden] = [draft, false];
    fill(verdict);
    redraw();
    changed();
  };
  return element;
}

function plan({ algorithm, stop }) {
  const limits = [
    stop.evaluations != null && counted(stop.evaluations, "evaluation"),
    stop.generations != null && counted(stop.generations, "generation"),
    stop.seconds != null && duration(stop.seconds),
  ];
  return [
    "It will run ",
    h("code", {}, algorithm.type),
    ` for up to ${limits.filter(Boolean).join(" or ")}.`,
  ];
}
