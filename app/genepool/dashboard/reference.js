// Starts the API reference. It is a file because the page's policy forbids inline scripts.

// A reverse proxy may have put a prefix before the service's paths.
const root = new URL("..", import.meta.url).href;
const spec = await (await fetch(`${root}openapi.json`)).json();

SwaggerUIBundle({
  spec: { ...spec, servers: [{ url: root.slice(0, -1) }] },
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
});
