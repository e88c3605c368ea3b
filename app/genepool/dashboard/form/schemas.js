// What a job may say, from the catalogue and the OpenAPI document that its settings refer to.

import { get } from "../api.js";

let schemas;

export async function loadSchemas() {
  schemas ??= describe(...(await Promise.all([get("/v1/catalog"), get("/openapi.json")])));
  return schemas;
}

function describe(catalog, { components, paths }) {
  const named = (name) => components.schemas[name];

  /** The forms that a setting may take, other than null. */
  function variants(schema) {
    if (schema.$ref) return variants(named(schema.$ref.split("/").at(-1)));
    return schema.anyOf?.flatMap(variants) ?? (schema.type === "null" ? [] : [schema]);
  }

  /** The catalogue's entries for a setting that is one of its parts. */
  function family(variant) {
    const types = Object.keys(variant?.discriminator?.mapping ?? {});
    const holdsAll = (entries) =>
      types.every((type) => entries.some((entry) => entry.type === type));
    return types.length ? Object.values(catalog).find(holdsAll) : undefined;
  }

  /** The shape of a setting that is typed as JSON, such as `{"name": {"low": …}}`. */
  function outline(schema) {
    const [variant, ...others] = variants(schema);
    if (!variant || others.length) return "…";
    const { type, items, properties, required = [], additionalProperties: values } = variant;
    if (type === "array") return `[${items ? outline(items) : "…"}, …]`;
    if (values && !properties) return `{"name": ${outline(values)}, …}`;
    if (!required.length) return "…";
    return `{${required.map((name) => `"${name}": ${outline(properties[name])}`).join(", ")}}`;
  }

  /** A route's optional query parameters, as the schema of an object. */
  function options(path, method) {
    const optional = paths[path][method].parameters.filter((parameter) => !parameter.required);
    return { properties: Object.fromEntries(optional.map(({ name, schema }) => [name, schema])) };
  }

  return { named, variants, family, outline, options };
}
