const element = (id) => document.getElementById(id);
// The page gives every text, in its language. Each {} is for a value.
const words = (name, ...values) => values.reduce((so, value) => so.replace("{}", () => value), element("explorers").dataset[name]);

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
  say(id, rest > 0 ? `${text.slice(0, mostShown)}\n${words("more", rest.toLocaleString("en"))}` : text);
}

function save(blob, name) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return words("downloaded", name);
}

function say(id, text, failed = false) {
  element(id).textContent = text;
  element(id).classList.toggle("failed", failed);
}

const call = (path, options = {}) => fetch(`/${path}`, { ...options, headers: [...Object.entries(options.headers ?? {}), proofHeader] });

async function succeeded(response) {
  if (response.ok) return response;
  const problem = await response.json();
  throw new Error(problem.errors?.[0].message ?? problem.detail);
}

// Keeps a button down while its work runs, and shows the outcome beside it.
async function busy(trigger, status, work) {
  element(trigger).disabled = true;
  say(status, words("working"));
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
