// Puts the service's verdict on a draft beside the fields that it is about.

import { shorten } from "../format.js";
import { valueAt } from "./json.js";

const CONTROLS = ":scope > :is(input, select, textarea)";

function* fieldsIn(root) {
  for (const element of root.querySelectorAll("[data-path]")) {
    const path = JSON.parse(element.dataset.path);
    yield { element, path, control: element.querySelector(CONTROLS) };
  }
}

/** Errors for text that could not be parsed, and so never reached the draft. */
export function unreadableFields(root) {
  const unreadable = [...fieldsIn(root)].filter(({ control }) => control?.validity.customError);
  return unreadable.map(({ path, control }) => ({ loc: path, msg: control.validationMessage }));
}

/** Show each error at the deepest field on its path. Return, for each, that field's control. */
export function showErrors(root, errors) {
  const fields = [...fieldsIn(root)].sort((a, b) => b.path.length - a.path.length);
  const slot = (field) => field.element.querySelector(":scope > .error");
  for (const field of fields) {
    slot(field).textContent = "";
    field.control?.removeAttribute("aria-invalid");
  }
  return errors.map(({ loc, msg }) => {
    const field = fields.find(({ path }) => path.every((step, at) => step === loc[at]));
    if (!field) return null;
    const within = loc.slice(field.path.length).join(".");
    slot(field).textContent ||= within && within !== "type" ? `${within}: ${msg}` : msg;
    field.control?.setAttribute("aria-invalid", "true");
    for (const fold of root.querySelectorAll("details")) fold.open ||= fold.contains(field.element);
    return field.control;
  });
}

/** Show, in each empty field, what the spec has there. */
export function showDefaults(root, spec) {
  for (const { path, control } of fieldsIn(root)) {
    if (!control || control.value) continue;
    const words = path.join() === "seed" ? "random" : describe(valueAt(spec, path));
    if (!control.options) control.placeholder = control.dataset.prompt ?? shorten(words, 60);
    else control.options[0].text = words ? `Default (${words})` : "Default";
  }
}

function describe(value) {
  if (value == null || ["[]", "{}"].includes(JSON.stringify(value))) return "";
  return value.type ?? (typeof value === "string" ? value : JSON.stringify(value));
}
