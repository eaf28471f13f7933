let openAPI;
// The operation shown, with a control for each parameter and for its body.
let shown;

const resolved = (schema = {}) => schema.$ref ? openAPI.components.schemas[schema.$ref.split("/").at(-1)] : schema;

// A body to start from, with what is required.
function skeleton(reference) {
  const schema = resolved(reference);
  const given = schema.examples?.[0] ?? schema.default ?? schema.enum?.[0];
  if (given !== undefined) return given;
  if (schema.type === "object") return Object.fromEntries((schema.required ?? []).map((name) => [name, skeleton(schema.properties[name])]));
  if (schema.type === "array") return [skeleton(schema.items)];
  return { string: "", boolean: false }[schema.type] ?? 0;
}

// A schema as indented text. One that was already spelt out is only named.
function outline(reference = {}, indent = "", seen = new Set()) {
  const schema = resolved(reference);
  if (schema.type === "array") return `list of ${outline(schema.items, indent, seen)}`;
  if (schema.additionalProperties) return `by name, ${outline(schema.additionalProperties, indent, seen)}`;
  if (!schema.properties) return schema.enum?.join(" | ") ?? schema.format ?? schema.type ?? "anything";
  const name = reference.$ref?.split("/").at(-1) ?? "object";
  if (seen.has(schema)) return name;
  seen.add(schema);
  return name + Object.entries(schema.properties).map(([field, inner]) => {
    const [first, ...rest] = outline(inner, `${indent}  `, seen).split("\n");
    const note = inner.description ? `  # ${inner.description}` : "";
    return [`\n${indent}  ${field}${schema.required?.includes(field) ? "" : "?"}: ${first}${note}`, ...rest].join("\n");
  }).join("");
}

function parameterControl({ name, required = false, schema, example }) {
  const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
  if (choices) return make("select", { name, required }, ["", ...choices].map((value) => make("option", { value }, value)));
  if (schema.type === "array") return make("textarea", { name, required, rows: 2, placeholder: words("lines"), spellcheck: false });
  const value = required ? example ?? schema.examples?.[0] ?? "" : "";
  return make("input", { name, required, value, placeholder: schema.default ?? "", type: schema.format === "date" ? "date" : "text", spellcheck: false });
}

function bodyControl(content) {
  const json = content["application/json"];
  if (!json) return make("input", { name: "body", type: "file", required: true });
  return make("textarea", { name: "body", rows: 8, spellcheck: false, value: JSON.stringify(skeleton(json.schema), null, 2) });
}

const labelled = (name, note, control) => make("label", {}, make("span", {}, make("b", {}, name), note && ` ${note}`), control);
const folded = (title, text) => make("details", {}, make("summary", {}, title), make("pre", {}, text));

function describeContent(content = {}) {
  return Object.entries(content).map(([type, { schema }]) => schema && type.includes("json") ? outline(schema) : type).join("\n");
}

function showOperation(chosen, method, path, operation) {
  const content = operation.requestBody?.content;
  const parameters = (operation.parameters ?? []).map((parameter) => ({ ...parameter, control: parameterControl(parameter) }));
  shown = { method, path, parameters, body: content && bodyControl(content) };
  press("operations", chosen);
  say("operation", `${method} ${path}`);
  say("summary", [operation.summary, operation.description].filter(Boolean).join(". "));
  for (const id of ["response", "rest-status"]) say(id, "");
  element("parameters").replaceChildren(...[
    ...parameters.map(({ name, required, description, control }) => labelled(name + (required ? " *" : ""), description, control)),
    content && labelled("body", operation.requestBody.description, shown.body),
    content && folded(words("fields"), describeContent(content)),
    ...Object.entries(operation.responses).map(([status, response]) => folded(`${status}: ${response.description}`, describeContent(response.content))),
  ].filter(Boolean));
  element("parameters").scrollTop = 0;
}

function buildRequest() {
  const query = new URLSearchParams(), headers = {};
  let { path } = shown;
  for (const { name, in: place, control } of shown.parameters) {
    for (const value of control.value.split("\n").filter(Boolean)) {
      if (place === "path") path = path.replace(`{${name}}`, () => encodeURIComponent(value));
      else if (place === "header") headers[name] = value;
      else query.append(name, value);
    }
  }
  const file = shown.body?.files?.[0];
  // A file's name gives its date.
  if (file && !query.has("name") && shown.parameters.some(({ name }) => name === "name")) query.set("name", file.name);
  if (shown.body) headers["Content-Type"] = file ? "application/octet-stream" : "application/json";
  return { url: `api/v1${path}${query.size ? `?${query}` : ""}`, method: shown.method, headers, body: file ?? shown.body?.value };
}

const send = () => busy("send", "rest-status", async () => {
  const { url, ...request } = buildRequest();
  const start = performance.now();
  const response = await call(url, request);
  const lines = ["ETag", "Location", "Retry-After"].filter((name) => response.headers.has(name)).map((name) => `${name}: ${response.headers.get(name)}\n`);
  const head = `${request.method} /${url}\n${response.status} ${response.statusText}\n${lines.join("")}\n`;
  const attached = response.headers.get("Content-Disposition")?.match(/filename="?([^";]+)/);
  if (attached) {
    say("response", head);
    return save(await response.blob(), attached[1]);
  }
  const text = await response.text();
  const json = text && /json($|;)/.test(response.headers.get("Content-Type")) && parseExactly(text);
  showAnswer("response", head + (json ? JSON.stringify(json, null, 2) : text));
  if (response.status >= 400) throw new Error(json.errors?.[0].message ?? json.detail ?? response.statusText);
  return words("answered", Math.round(performance.now() - start));
});

function filterOperations() {
  const word = element("operation-search").value.trim().toLowerCase();
  for (const item of element("operations").children) item.hidden = !item.textContent.toLowerCase().includes(word);
}

async function openREST() {
  openAPI = await (await succeeded(await call("api/v1/openapi.json"))).json();
  const items = Object.entries(openAPI.paths).flatMap(([path, methods]) => Object.entries(methods).map(([name, operation]) => {
    const method = name.toUpperCase();
    const item = button([make("b", {}, method), ` ${path}`, make("small", {}, operation.summary)], () => showOperation(item, method, path, operation));
    return Object.assign(item, { value: operation.operationId });
  }));
  element("operations").replaceChildren(...items);
  filterOperations();
  items.find(({ value }) => value === "listRecords").click();
}

element("operation-search").addEventListener("input", filterOperations);
onSubmit("request", send);
openREST().catch((error) => say("rest-status", error.message, true));
