// Turns JSON Schemas into fields that edit a draft. No operator or setting is named here.
//
// A form is `{schemas, draft, changed(), custom}`. `custom` maps a path to a maker of its field.

import { fill, h } from "../dom.js";
import { label } from "../format.js";
import { inputFor } from "./inputs.js";
import { isObject, setAt, valueAt } from "./json.js";

const MOST_FIELDS_UNFOLDED = 3;
let fields = 0;

/** A field for each of an object's properties. */
export function fieldsOf(
  form,
  path,
  { properties, required = [] },
  names = Object.keys(properties),
) {
  return names.map((name) =>
    fieldOf(form, [...path, name], properties[name], required.includes(name)),
  );
}

export function fieldOf(form, path, schema, isRequired) {
  const custom = form.custom?.[path.join(".")];
  if (custom) return custom(form, path);
  const variants = form.schemas.variants(schema);
  const family = variants.map(form.schemas.family).find(Boolean);
  if (family && variants.some((variant) => variant.type === "array"))
    return partList(form, path, family);
  if (family) return part(form, path, family, isRequired);
  if (variants.length === 1 && variants[0].properties)
    return group(form, path, variants[0], schema);
  const input = inputFor(variants, valueAt(form.draft, path), (value) => change(form, path, value));
  const outline = form.schemas.outline(schema);
  if (input.type === "textarea" && !input.placeholder && /"|\[\[/.test(outline))
    input.placeholder = input.dataset.prompt = outline;
  input.ariaRequired = isRequired ? "true" : null;
  const field = labelled(path, input, schema.description);
  if (input.type === "text") suggest(input, variants.flatMap((variant) => variant.enum ?? []));
  return field;
}

/** Offer the words that a text box takes beside other values, as a goal does beside a list. */
function suggest(input, words) {
  if (!words.length) return;
  const options = words.map((value) => h("option", { value }));
  input.setAttribute("list", `${input.id}-words`);
  input.after(h("datalist", { id: `${input.id}-words` }, options));
}

export function change(form, path, value) {
  setAt(form.draft, path, value);
  form.changed();
}

/** A control with its label, its description, and a place for its error. */
export function labelled(path, control, description, title = label(String(path.at(-1)))) {
  control.id = `field-${fields++}`;
  control.setAttribute("aria-describedby", `${control.id}-error ${control.id}-hint`);
  return h(
    "div",
    { class: "field", "data-path": JSON.stringify(path) },
    h("label", { for: control.id }, title),
    control,
    h("p", { class: "error", id: `${control.id}-error` }),
    h("p", { class: "hint", id: `${control.id}-hint` }, withCode(description)),
  );
}

function withCode(description = "") {
  return description.split("`").map((words, at) => (at % 2 ? h("code", {}, words) : words));
}

/** One of the catalogue's parts: its type, then that type's settings. */
function part(form, path, family, isRequired, title) {
  const current = () => family.find((entry) => entry.type === valueAt(form.draft, path)?.type);
  const option = ({ type, fits }) =>
    h(
      "option",
      { value: type, selected: type === current()?.type },
      type,
      fits && ` (${fits.join(", ")})`,
    );
  const blank = h("option", { value: "", hidden: isRequired }, isRequired ? "Choose…" : "Default");
  const select = h("select", {}, blank, family.map(option));
  const head = labelled(path, select, "", title);
  const settings = h("div", { class: "stack settings" });

  function showSettings() {
    fill(head.querySelector(".hint"), withCode(current()?.description));
    fill(settings, current() && settingsOf(form, path, current()));
  }
  select.onchange = () => {
    const entry = family.find(({ type }) => type === select.value);
    const before = Object.entries(valueAt(form.draft, path) ?? {});
    const shared = Object.fromEntries(before.filter(([name]) => entry && name in entry.settings));
    change(form, path, entry && { type: entry.type, ...shared });
    showSettings();
  };
  showSettings();
  return h("div", { class: "part" }, head, settings);
}

/** Settings that are required or given come first, and a long rest is folded away. */
function settingsOf(form, path, { settings, required }) {
  const names = Object.keys(settings);
  const isProminent = (name) =>
    required.includes(name) ||
    valueAt(form.draft, [...path, name]) != null ||
    form.custom?.[[...path, name].join(".")] ||
    form.schemas.variants(settings[name]).some(form.schemas.family);
  const rest = names.filter((name) => !isProminent(name));
  const folded = rest.length > MOST_FIELDS_UNFOLDED ? rest : [];
  const grid = (shown) =>
    shown.length > 0 &&
    h("div", { class: "fields" }, fieldsOf(form, path, { properties: settings, required }, shown));
  const unfolded = grid(names.filter((name) => !folded.includes(name)));
  return [unfolded, folded.length > 0 && fold(`${folded.length} more settings`, grid(folded))];
}

export const fold = (title, content) =>
  h("details", { class: "more" }, h("summary", {}, title), content);

/** Parts that apply one after the other. */
function partList(form, path, family) {
  const element = h("div", { class: "part stack", "data-path": JSON.stringify(path) });
  const title = label(path.at(-1));

  function show(parts) {
    setAt(form.draft, path, parts.length ? parts : undefined);
    const edit = (change) => () => {
      show(change(valueAt(form.draft, path) ?? []));
      form.changed();
      element.querySelector(".add").focus();
    };
    const entry = (_, at) => [
      part(form, [...path, at], family, true, parts.length > 1 ? `${title} ${at + 1}` : title),
      h(
        "button",
        { type: "button", class: "quiet", onclick: edit((list) => list.toSpliced(at, 1)) },
        "Remove",
      ),
    ];
    const add = h("button", {
      type: "button",
      class: "add",
      onclick: edit((list) => [...list, {}]),
    });
    fill(
      element,
      parts.map(entry),
      fill(add, `Add a ${title.toLowerCase()}`),
      h("p", { class: "error" }),
    );
  }
  const given = valueAt(form.draft, path);
  show([given ?? []].flat());
  // An empty list means none at all, which is not the default.
  if (given?.length === 0) setAt(form.draft, path, given);
  return element;
}

/** An object that is either left out, or given with settings of its own. */
function group(form, path, variant, schema) {
  const toggle = h("input", { type: "checkbox", checked: isObject(valueAt(form.draft, path)) });
  const settings = h("div", { class: "fields settings" });
  const show = () => fill(settings, toggle.checked && fieldsOf(form, path, variant));
  toggle.onchange = () => {
    change(form, path, toggle.checked ? {} : undefined);
    show();
  };
  return h(
    "div",
    { class: "part" },
    labelled(path, toggle, schema.description ?? variant.description),
    show(),
  );
}
