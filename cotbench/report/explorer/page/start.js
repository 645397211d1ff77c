let shownCase; // undefined for the findings

function show() {
  const view = currentView();
  const own = caseAt(view);
  const focused = document.activeElement?.id;
  const notices = [...data.notices, ...(view.suite && !own ? ["This report has no such case."] : [])];
  const main = document.querySelector("main");
  const content = own ? caseView(own, view) : findingsView();
  main.replaceChildren(html("div", {}, notices.map((text) => html("p", { class: "notice" }, text)), content));
  if (own?.pair) showItems();
  document.title = own ? `${own.task}: ${own.claim}` : "cotbench report";
  if (own !== shownCase) main.querySelector("h1").focus();
  else if (focused) {
    const same = !focused.startsWith("item-") && document.getElementById(focused);
    (same || main.querySelector("[aria-current]"))?.focus({ preventScroll: true });
  }
  shownCase = own;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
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
}

document.querySelector("footer").append(
  data.holdsText
    ? "This file holds dataset text: questions, golds, prompts and replies. --no-text leaves them out."
    : "This file holds no question, prompt or reply. It has the answers as read, as results.json does.",
  " Keys: j and k for the next and previous item, and / to search.",
);
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
