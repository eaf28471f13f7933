const element = (id) => document.getElementById(id);
const tokenKey = "nayose-token";

// Children that are strings become text, never markup.
function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const button = (text, onclick, className = "") => make("button", { type: "button", className, onclick }, text);

function press(group, chosen) {
  for (const other of element(group).querySelectorAll("button")) other.ariaPressed = other === chosen;
}

// Numbers keep their digits, which a float would not.
const parseExactly = (text) => JSON.parse(text, (_, value, context) =>
  typeof value === "number" && context ? JSON.rawJSON(context.source) : value);

// A browser lays out megabytes of text slowly.
const mostShown = 200_000;

function showAnswer(id, text) {
  const rest = text.length - mostShown;
  say(id, rest > 0 ? `${text.slice(0, mostShown)}\n… and ${rest.toLocaleString("en")} more characters` : text);
}

function save(blob, name) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return `Downloaded ${name}.`;
}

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
  for (const id of ["answer", "response", "revision", "query-status", "rest-status", "report-status"]) say(id, "");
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
async function busy(trigger, status, work) {
  element(trigger).disabled = true;
  say(status, "Working…");
  try {
    say(status, await work());
  } catch (error) {
    say(status, error.message, true);
  }
  element(trigger).disabled = false;
}

function onSubmit(form, action) {
  element(form).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  element(form).addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      element(form).querySelector(".primary").click();
    }
  });
}
