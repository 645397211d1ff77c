let shownPage; // This is the address of the case, or of the findings.
const leftPages = new Map(); // Each page that was left has its scroll position and the link that was followed.

function show() {
  const view = currentView();
  const caseData = caseAt(view);
  const page = caseData ? caseAddress(caseData) : addressOf({ suite: view.suite, verdict: view.verdict });
  const [main, focused] = [document.querySelector("main"), document.activeElement];
  isTyping = false;
  document.getElementById("says").textContent = "";
  if (page === shownPage) {
    if (caseData?.pair) showSelection(caseData, view);
    const same = !focused.id.startsWith("item-") && document.getElementById(focused.id);
    if (focused.id) (same || main.querySelector("[aria-current]"))?.focus({ preventScroll: true });
    if (view.item) keepInView(document.getElementById("item"));
    return;
  }
  leftPages.set(shownPage, [scrollY, focused.getAttribute("href")]);
  const notices = [...data.notices, ...(view.suite && !caseData ? ["This report has no such case."] : [])];
  const content = caseData ? caseView(caseData, view) : findingsView(view);
  main.replaceChildren(html("div", {}, data.gate && gateBanner(data.gate), notices.map((text) => html("p", { class: "notice" }, text)), content));
  if (caseData?.pair) showSelection(caseData, view);
  document.getElementById("where").replaceChildren(...(caseData ? [badge(caseData.verdict), ` ${caseData.claim}`] : []));
  document.title = caseData ? `${caseData.task}: ${caseData.claim}` : "cotbench report";
  const [scrolled, followed] = (!caseData && leftPages.get(page)) || [0];
  const link = [...main.querySelectorAll("a")].find((anchor) => anchor.getAttribute("href") === followed);
  const chip = focused.id.startsWith("only-") && document.getElementById(focused.id);
  if (shownPage != null) (chip || link || main.querySelector("h1")).focus({ preventScroll: true });
  if (!chip) scrollTo(0, scrolled);
  if (view.item) keepInView(document.getElementById("item"));
  shownPage = page;
}

function keepInView(element) {
  const top = element?.getBoundingClientRect().top;
  if (top < 0 || top > innerHeight * 0.75) element.scrollIntoView();
}

function jumpToReplies() {
  const section = document.getElementById("replies");
  section?.scrollIntoView();
  section?.querySelector("#show").focus({ preventScroll: true });
}

// Shows what a mouse would get by hovering over the element.
function tell(element) {
  document.querySelector(".told")?.classList.remove("told");
  element?.classList.add("told");
  const token = element?.matches(".token") ? `"${element.textContent}": ` : "";
  document.getElementById("says").textContent = element ? token + element.dataset.says : "";
}

function stepThroughTokens(by) {
  const tokens = [...document.querySelectorAll(".token")].filter((token) => token.checkVisibility());
  tell(tokens[Math.max(tokens.indexOf(document.querySelector(".told")) + by, 0)]);
}

function onKey(event) {
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key); // Some layouts need Alt for those.
  if (isShortcut || event.target.matches("input")) return;
  if (["[", "]"].includes(event.key)) return stepThroughTokens(event.key === "]" ? 1 : -1);
  const arrows = event.target.closest(".items") ? { ArrowDown: "next", ArrowUp: "previous" } : {};
  const target = document.getElementById({ j: "next", k: "previous", "/": "search", ...arrows }[event.key]);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a")) target.click();
  else target.focus();
}

function switchTheme() {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  withStorage((storage) => storage.setItem("cotbench theme", style.colorScheme));
}

// A sandboxed page has no storage, so errors are ignored.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

document.querySelector("footer").append(
  data.holdsText
    ? "This file holds dataset text: questions, golds, prompts and replies. --no-text leaves them out."
    : "This file holds no question, gold, prompt or reply.",
  " Keys: j and k for the next and previous item, / to search, and [ and ] for shaded tokens.",
);
document.getElementById("theme").addEventListener("click", switchTheme);
withStorage((storage) => (document.documentElement.style.colorScheme = storage.getItem("cotbench theme") ?? ""));
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  tell(target.closest("[data-says]"));
  if (target.closest("[data-jumps]")) jumpToReplies();
});
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
