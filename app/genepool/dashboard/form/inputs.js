// The control for a single value, chosen by the value's JSON Schema.

import { h } from "../dom.js";
import { parse, pretty } from "./json.js";

const LONGEST_EDITABLE = 50_000;
const MOST_ROWS = 10;

/** `onChange` gets the new value, or undefined when the control is emptied. */
export function inputFor(variants, value, onChange) {
  const options = variants.map((each) => (each.type === "boolean" ? [true, false] : each.enum));
  if (options.length && options.every(Boolean)) return select(options.flat(), value, onChange);
  const types = new Set(variants.map((variant) => variant.type));
  const isScalar = [...types].every((type) => ["string", "number", "integer"].includes(type));
  const takesText = types.has("string");
  const written =
    value == null ? "" : takesText && typeof value === "string" ? value : pretty(value);
  if (written.length > LONGEST_EDITABLE) return tooLong(written);

  const rows = Math.min(written.split("\n").length + Math.floor(written.length / 90), MOST_ROWS);
  const input = isScalar ? h("input", { value: written }) : h("textarea", { rows }, written);
  Object.assign(input, { spellcheck: false, autocomplete: "off", autocapitalize: "off" });
  input.oninput = () => {
    const words = input.value.trim();
    const isText = takesText && (types.size === 1 || !/^[[{"\d]/.test(words));
    input.setCustomValidity("");
    try {
      onChange(words === "" ? undefined : isText ? words : parse(words));
    } catch (error) {
      // The service words what is wrong with a plain value better than a JSON parser does.
      const isPlain = isScalar || (takesText && !/^[[{]/.test(words));
      if (!isPlain) input.setCustomValidity(`This is not JSON: ${error.message}`);
      onChange(isPlain ? words : undefined);
    }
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
