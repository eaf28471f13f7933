const download = () => busy("download", "report-status", async () => {
  const period = element("period").value;
  const query = new URLSearchParams({ period, lang: element("language").value });
  const response = await succeeded(await call(`api/v1/reports/writeoff?${query}`));
  return save(await response.blob(), `writeoff-${period}.xlsx`);
});

function showTab(chosen) {
  press("tabs", chosen);
  for (const tab of element("tabs").children) element(tab.value).hidden = tab !== chosen;
  element("operations").querySelector("[aria-pressed=true]").scrollIntoView({ block: "nearest" });
}

async function signIn(token) {
  sessionStorage.setItem(tokenKey, token);
  try {
    const { revision } = await (await succeeded(await call("api/v1/revision"))).json();
    say("revision", `Revision ${revision}`);
    await Promise.all([openGraphQL(), openREST()]);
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

for (const tab of element("tabs").children) tab.addEventListener("click", () => showTab(tab));
onSubmit("report", download);
onSubmit("sign-in", () => {
  signIn(element("token").value.trim());
  element("token").value = "";
});
element("sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", follow);
follow();
