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

const element = (id) => document.getElementById(id);
const tokenKey = "nayose-token";

function say(id, text, failed = false) {
  element(id).textContent = text;
  element(id).classList.toggle("failed", failed);
}

function show(signedIn) {
  element("sign-in").hidden = signedIn;
  element("work").hidden = element("session").hidden = !signedIn;
}

function signOut(cause = "") {
  sessionStorage.removeItem(tokenKey);
  for (const id of ["answer", "revision", "query-status", "report-status"]) say(id, "");
  say("sign-in-status", cause, true);
  show(false);
  element("token").focus();
}

async function call(path, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` };
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) {
    const cause = "The hub does not know this token, or it has expired or been revoked.";
    signOut(cause);
    throw new Error(cause);
  }
  return response;
}

async function succeeded(response) {
  if (response.ok) return response;
  const problem = await response.json();
  throw new Error(problem.errors?.[0].message ?? problem.detail);
}

// Keeps a button down while its work runs, and shows the outcome beside it.
async function busy(button, status, work) {
  element(button).disabled = true;
  say(status, "Working…");
  try {
    say(status, await work());
  } catch (error) {
    say(status, error.message, true);
  }
  element(button).disabled = false;
}

const run = () => busy("run", "query-status", async () => {
  const start = performance.now();
  const body = JSON.stringify({ query: element("query").value });
  const response = await call("graphql", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const answer = await response.json();
  say("answer", JSON.stringify(answer, null, 2));
  if (answer.errors) throw new Error(answer.errors[0].message);
  return `Answered in ${Math.round(performance.now() - start)} ms.`;
});

const download = () => busy("download", "report-status", async () => {
  const period = element("period").value;
  const query = new URLSearchParams({ period, lang: element("language").value });
  const response = await succeeded(await call(`api/v1/reports/writeoff?${query}`));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = `writeoff-${period}.xlsx`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return `Downloaded ${link.download}.`;
});

function choose(chosen) {
  for (const button of element("examples").children) button.ariaPressed = button === chosen;
  element("query").value = examples[chosen.textContent];
  return run();
}

async function signIn(token) {
  sessionStorage.setItem(tokenKey, token);
  try {
    const { revision } = await (await succeeded(await call("api/v1/revision"))).json();
    say("revision", `Revision ${revision}`);
  } catch (error) {
    return signOut(error.message);
  }
  show(true);
  await choose(element("examples").firstChild);
}

// The token leaves the address bar, and so the history, before anything else happens.
function follow() {
  const link = new URLSearchParams(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  if (link.has("period")) sessionStorage.setItem("nayose-period", link.get("period"));
  element("period").value = sessionStorage.getItem("nayose-period") ?? new Date().toISOString().slice(0, 7);
  const token = link.get("token") ?? sessionStorage.getItem(tokenKey);
  return token ? signIn(token) : signOut();
}

function onSubmit(form, action) {
  element(form).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

for (const name of Object.keys(examples)) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: name });
  button.addEventListener("click", () => choose(button));
  element("examples").append(button);
}
onSubmit("explorer", run);
onSubmit("report", download);
onSubmit("sign-in", () => {
  signIn(element("token").value.trim());
  element("token").value = "";
});
element("sign-out").addEventListener("click", () => signOut());
element("query").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element("run").click();
});
addEventListener("hashchange", follow);
follow();
