"use strict";

const proofHeader = ["X-Console-Proof", document.querySelector("meta[name=proof]")?.content];

// A link's token is in its fragment, which no server sees. It leaves the address bar before anything else happens.
function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token")) return;
  const form = document.getElementById("sign-in");
  if (!form) return location.replace(`/console/sign-in${location.hash}`);
  history.replaceState(null, "", location.pathname + location.search);
  form.elements.token.value = link.get("token");
  if (link.has("period")) form.elements.next.value = `/?${new URLSearchParams({ period: link.get("period") })}`;
  if ("stranger" in form.dataset) form.requestSubmit();
}
addEventListener("hashchange", followLink);
followLink();

// An element with data-key is pressed, or focused, by that key.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    // Enter in a field would otherwise press the first of several decisions.
    if (event.key === "Enter" && "beside" in event.target.dataset) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input:not([type=checkbox])")) target.select();
  else target.click();
});

// A form that changes something is sent once.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach((form) => (form.ariaBusy = null)));

addEventListener("change", ({ target }) => {
  if (!("all" in target.dataset)) return;
  for (const box of target.form.elements) if (box.name === target.dataset.all) box.checked = target.checked;
});

// The browser parses the answer, so no text ever becomes markup here.
function fetchPage(url, body, onprogress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(body ? "POST" : "GET", url);
    request.setRequestHeader(...proofHeader);
    request.upload.onprogress = onprogress;
    Object.assign(request, { responseType: "document", onload: () => resolve(request), onerror: reject });
    request.send(body);
  });
}

// An element with data-live is replaced by its newer self until that has none. What a person is using is left alone.
// One with data-whole is all of its page, so where the hub answers without it, that answer is shown.
async function keepLive(pause) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const live = [...document.querySelectorAll("[data-live]")];
  if (live.length === 0) return;
  const answer = document.hidden ? null : await fetchPage(location.href).catch(() => null);
  for (const element of live) {
    const newer = answer?.response?.getElementById(element.id);
    if (answer?.response && !newer && "whole" in element.dataset) return location.reload();
    const used = element.contains(document.activeElement) && document.activeElement.matches(":focus-visible");
    if (newer && !used && !newer.isEqualNode(element)) element.replaceWith(newer);
  }
  if (answer?.status !== 401) keepLive(Math.min(1.3 * pause, 5000));
}
keepLive(300);

// The file stays in the browser between its preview and its load, so the hub keeps nothing of one that is only tried.
function offerUpload(form) {
  const part = (name) => form.querySelector(`[data-part=${name}]`);
  const [zone, picker, progress, result] = [part("zone"), part("picker"), part("progress"), document.getElementById("preview")];
  const isControl = ({ name }) => form.dataset.controls.split(" ").some((extension) => extension && name.toLowerCase().endsWith(extension.toLowerCase()));
  const complain = (text) => Object.assign(part("complaint"), { textContent: text, hidden: !text });
  let file, control, turn = 0;

  async function send(action) {
    const body = new FormData(), mine = ++turn;
    if (control) body.append("control", control);
    body.append("file", file);
    complain("");
    result.replaceChildren();
    part("load").disabled = true;
    progress.hidden = false;
    const url = `${location.pathname}?${new URLSearchParams({ do: action, as: form.elements.as.value })}`;
    const answer = await fetchPage(url, body, ({ loaded, total }) => loaded < total ? (progress.value = loaded / total) : progress.removeAttribute("value")).catch(() => null);
    if (mine !== turn) return;
    progress.hidden = true;
    if (action === "send" && answer?.status === 200) return location.assign(answer.responseURL);
    part("load").disabled = false;
    const shown = answer?.response?.querySelector("#trial, #fault");
    if (shown) result.replaceChildren(shown);
    else complain(form.dataset.failed);
  }

  function take(files) {
    const data = [...files].filter((one) => !isControl(one));
    if (data.length > 1) return complain(form.dataset.several);
    const stem = ({ name }) => name.split(".")[0].toLowerCase();
    file = data[0] ?? file;
    control = [...files].find(isControl) ?? (control && file && stem(control) === stem(file) ? control : null);
    part("names").textContent = [file, control].filter(Boolean).map(({ name }) => name).join(" + ");
    if (file) send("preview");
  }

  picker.addEventListener("change", () => {
    take(picker.files);
    picker.value = "";
  });
  form.elements.as.addEventListener("change", () => file && send("preview"));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", kind === "dragover");
      if (kind === "drop" && event.dataTransfer.files.length > 0) take(event.dataTransfer.files);
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send("send");
  });
}
document.querySelectorAll("#upload").forEach(offerUpload);
