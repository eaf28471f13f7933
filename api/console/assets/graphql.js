const examples = {
  "Machines": `# One machine under every system's number.
{
  machines(first: 3) {
    nodes {
      id
      site
      serial
      keys { source key }
      route { name branch }
    }
    pageInfo { hasNextPage endCursor }
  }
}`,
  "Filter": [`# Filters, an order and a count.
query ($since: Date, $after: String) {
  machines(
    where: {
      installed: { atLeast: $since }
      serial: { present: true }
    }
    sort: "installed", descending: true
    first: 5, after: $after
  ) {
    totalCount
    nodes { id site installed }
    pageInfo { hasNextPage endCursor }
  }
}`, { since: "2020-01-01", after: null }],
  "Search": [`# Half-width and full-width, hiragana and katakana are alike.
query ($words: String) {
  products(search: $words, first: 5) {
    totalCount
    nodes { id name volumeMl }
  }
}`, { words: "ｻｲﾀﾞｰ" }],
  "Near": [`# The machines nearest to Shinagawa station.
query ($near: Near) {
  machines(near: $near, first: 5) {
    edges { metres node { id site address } }
  }
}`, { near: { latitude: 35.6285, longitude: 139.7388, metres: 20000 } }],
  "Line-ups": [`# What a machine offered on a day, and where else each product was.
query ($day: Date) {
  machines(where: { products: { present: true } }, validOn: $day, first: 1) {
    nodes {
      site
      route { name }
      products { name machines { totalCount } }
    }
  }
}`, { day: "2026-03-05" }],
  "Lineage": `# Which source each value came from, and by which rule.
{
  products(first: 1) {
    nodes {
      id
      name
      values { attribute text source key load rule }
      costs: timeline(attribute: "cost") { from text source }
    }
  }
}`,
  "Routes": `{
  routes(first: 2) {
    nodes {
      name
      bottler
      branch
      machines(first: 3) { nodes { id site spot } }
    }
  }
}`,
  "Why linked": `# Why one machine's source records were taken to be the same.
{
  machines(first: 1) {
    nodes {
      site
      explain {
        a { source key }
        b { source key }
        rules
        fields { name a b verdict }
      }
    }
  }
}`,
  "Loads": `{
  loads(first: 5) {
    nodes { file status rows applied unchanged skipped quarantined }
  }
}`,
  "Quality": `{
  quality(entity: "machine") { source attribute check checked passed }
}`,
};

async function ask(query, variables) {
  const body = JSON.stringify({ query, variables });
  const response = await call("graphql", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  return parseExactly(await response.text());
}

function readVariables() {
  try {
    return parseExactly(element("variables").value.trim() || "{}");
  } catch (error) {
    throw new Error(words("unreadable", error.message));
  }
}

const run = () => busy("run", "query-status", async () => {
  const start = performance.now();
  const answer = await ask(element("query").value, readVariables());
  showAnswer("answer", JSON.stringify(answer, null, 2));
  if (answer.errors ?? answer.detail) throw new Error(answer.errors?.[0].message ?? answer.detail);
  return words("answered", Math.round(performance.now() - start));
});

function choose(chosen) {
  const [query, variables] = [examples[chosen.value]].flat();
  press("examples", chosen);
  element("query").value = query;
  element("variables").value = variables ? JSON.stringify(variables, null, 2) : "";
  return run();
}

const introspection = `
  fragment Named on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }
  fragment Input on __InputValue { name description defaultValue type { ...Named } }
  { __schema { types {
    name description
    fields { name description args { ...Input } type { ...Named } }
    inputFields { ...Input }
    possibleTypes { kind name }
  } } }`;

let types = [];
// The names of the types that led to the one shown, which is last.
let trail = ["Query"];

const fieldsOf = (type) => type.fields?.length ? type.fields : type.inputFields ?? [];

function visit(names) {
  trail = names;
  element("schema-search").value = "";
  showSchema();
}

function typeLink({ kind, name, ofType }) {
  if (kind === "NON_NULL") return [...typeLink(ofType), "!"];
  if (kind === "LIST") return ["[", ...typeLink(ofType), "]"];
  return [button(name, () => visit([...trail, name]), "link")];
}

function describeField(field, owner) {
  const signature = make("code", {}, owner && [...typeLink(owner), "."], make("b", {}, field.name), ": ",
    typeLink(field.type), field.defaultValue && ` = ${field.defaultValue}`);
  const count = field.args?.length;
  return make("li", {}, signature, field.description && make("p", {}, field.description),
    count > 0 && make("details", {}, make("summary", {}, words("arguments", count)),
      make("ul", {}, field.args.map((argument) => describeField(argument)))));
}

function showSchema() {
  const word = element("schema-search").value.trim().toLowerCase();
  const has = ({ name }) => name.toLowerCase().includes(word);
  const type = types.find(({ name }) => name === trail.at(-1));
  const found = types.flatMap((t) => [has(t) && make("li", {}, make("code", {}, typeLink(t))), ...fieldsOf(t).filter(has).map((f) => describeField(f, t))]);
  const steps = trail.map((name, i) => [i > 0 && " › ", button(name, () => visit(trail.slice(0, i + 1)), "link")]).flat();
  const other = trail[0] === "Query" ? "Mutation" : "Query";
  element("schema").replaceChildren(word
    ? make("ul", {}, found.some(Boolean) ? found : make("li", {}, words("unknown")))
    : make("div", {}, make("h3", {}, make("span", {}, steps), button(other, () => visit([other]), "link aside")),
      type.description && make("p", {}, type.description),
      type.possibleTypes?.length > 0 && make("p", {}, words("union"), type.possibleTypes.flatMap((t) => [" ", ...typeLink(t)])),
      make("ul", {}, fieldsOf(type).map((field) => describeField(field)))));
  element("schema").scrollTop = 0;
}

async function openGraphQL() {
  const answer = await ask(introspection);
  if (!answer.data) throw new Error(answer.errors?.[0].message ?? answer.detail);
  types = answer.data.__schema.types.filter(({ name }) => !name.startsWith("__"));
  visit(["Query"]);
}

for (const example of element("examples").children) example.addEventListener("click", () => choose(example));
element("schema-search").addEventListener("input", showSchema);
onSubmit("explorer", run);
openGraphQL().then(() => choose(element("examples").firstElementChild), (error) => say("query-status", error.message, true));
