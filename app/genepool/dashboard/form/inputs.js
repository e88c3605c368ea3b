// The control for a single value, chosen by the value's JSON Schema.

import { h } from "../dom.js";
import { parse, pretty } from "./json.js";

const LONGEST_EDITABLE = 50_000;
const MOST_ROWS = 10;
const LONGEST_NARROW = 22;
const VERBATIM = { spellcheck: "false", autocomplete: "off", autocapitalize: "off" };
const SCALARS = ["string", "number", "integer"];

/** `onChange` gets the new value, or undefined when the control is emptied. */
export function inputFor(variants, value, onChange) {
  const options = variants.map((each) => (each.type === "boolean" ? [true, false] : each.enum));
  if (options.length && options.every(Boolean)) return select(options.flat(), value, onChange);
  const isListOfText = variants.every((each) => each.items?.type === "string");
  if (variants.length && isListOfText) return lines(value, onChange);
  return textBox(variants, value, onChange);
}

/** A plain value is typed as it is, and a list or an object as JSON. */
function textBox(variants, value, onChange) {
  const types = variants.map((variant) => variant.type);
  const takesText = types.includes("string");
  const takesScalar = types.some((type) => SCALARS.includes(type));
  const isRaw = takesText && typeof value === "string";
  const written = value == null ? "" : isRaw ? value : pretty(value);
  if (written.length > LONGEST_EDITABLE) return tooLong(written);

  const rows = Math.min(written.split("\n").length + Math.floor(written.length / 90), MOST_ROWS);
  const isWide = written.length > LONGEST_NARROW || (types.join() === "string" && !written);
  const input =
    takesScalar && rows === 1
      ? h("input", { ...VERBATIM, value: written, class: isWide && "wide" })
      : h("textarea", { ...VERBATIM, rows }, written);
  input.oninput = () => {
    const words = input.value.trim();
    const isJson = !takesScalar || (/^[[{]/.test(words) && types.some((t) => !SCALARS.includes(t)));
    input.setCustomValidity("");
    try {
      onChange(words === "" ? undefined : takesText && !isJson ? words : parse(words));
    } catch (error) {
      // The service words what is wrong with a plain value better than a JSON parser does.
      if (isJson) input.setCustomValidity(`This is not JSON: ${error.message}`);
      onChange(isJson ? undefined : words);
    }
  };
  return input;
}

function lines(value, onChange) {
  const given = [value ?? []].flat();
  const rows = Math.min(given.length + 1, MOST_ROWS);
  const input = h(
    "textarea",
    { ...VERBATIM, rows, "data-prompt": "One on each line" },
    given.join("\n"),
  );
  input.placeholder = input.dataset.prompt;
  input.oninput = () => {
    const entries = input.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    onChange(entries.length ? entries : undefined);
  };
  return input;
}

function select(values, value, onChange) {
  const option = (each) => h("option", { selected: each === value }, String(each));
  const element = h("select", {}, h("option", { value: "" }, "Default"), values.map(option));
  element.onchange = () => onChange(values[element.selectedIndex - 1]);
  return element;
}

/** A browser takes seconds to lay out megabytes in a text box. The value is submitted as it is. */
export function tooLong(written) {
  const size = `${Math.round(written.length / 1000).toLocaleString("en")} kB`;
  return h("input", { readonly: true, value: `${size} of data, too long to edit here` });
}
