const PAGE = 100; // The list shows this many items at a time.

function sign({ measure, valueOf }, column, place) {
  const value = valueOf(column, place);
  const isScore = measure?.name === "accuracy" || (measure?.graded && column.yesOrNo);
  if (!isScore || (value !== 0 && value !== 1)) return html("span", { class: "value" }, value == null ? "–" : valueText(measure, value));
  const word = value ? "right" : "wrong";
  return html("span", { class: word, role: "img", "aria-label": word }, value ? "✓ " : "✗ ");
}

function itemLink(shown, place) {
  const item = shown.caseData.items[place];
  const question = questionOf(shown.columns, place)?.slice(0, 80) ?? `item ${item}`;
  const link = { id: `item-${place}`, href: addressWith({ item }), tabindex: -1 };
  return html("li", {}, html("a", link, shown.columns.map((column) => sign(shown, column, place)), question));
}

function countLine({ caseData }, places, { unknown, message }) {
  const sampled = caseData.items.length < caseData.total ? `, kept of ${caseData.total.toLocaleString("en")}` : "";
  const count = `${places.length.toLocaleString("en")} of ${caseData.items.length.toLocaleString("en")} items${sampled}`;
  return [
    html("p", { id: "count", role: "status" }, !unknown ? count : places.length ? `At least ${count}` : "Unknown"),
    message && html("p", { id: "faults", class: "quiet" }, message),
  ];
}

// The list is made anew only when its items change, so that it stays still under a click.
function showList(shown, places, at, faults) {
  const [nav, first] = [document.querySelector(".browser nav"), at - (at % PAGE)];
  const listed = `${addressWith({ item: null })} ${first}`;
  if (nav.dataset.listed !== listed) {
    const links = places.slice(first, first + PAGE).map((place) => itemLink(shown, place));
    nav.replaceChildren(html("div", {}, countLine(shown, places, faults)), html("ul", { class: "items" }, links), html("div", { id: "steps" }));
    nav.dataset.listed = listed;
  }
  const step = (id, text, to) => to in places && html("a", { id, href: addressWith({ item: shown.caseData.items[places[to]] }) }, text);
  nav.querySelector("#steps").replaceChildren(
    html("p", { class: "pages" }, step("previous", "Previous (k)", at - 1), step("next", "Next (j)", at + 1)),
    html("p", { class: "pages" }, step("earlier", `Previous ${PAGE}`, first - PAGE), step("later", `Next ${PAGE}`, first + PAGE)),
  );
  const [list, before, chosen] = [".items", "[aria-current]", `#item-${places[at]}`].map((selector) => nav.querySelector(selector));
  before?.removeAttribute("aria-current");
  before?.setAttribute("tabindex", -1);
  if (!chosen) return;
  chosen.setAttribute("aria-current", "true");
  chosen.removeAttribute("tabindex");
  const top = chosen.offsetTop - list.offsetTop;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + chosen.offsetHeight - list.clientHeight), top);
}

function showItems(shown, view) {
  const { caseData, columns, all, words } = shown;
  const places = matchingPlaces(shown, view);
  const position = places.findIndex((place) => caseData.items[place] === view.item);
  const at = Math.max(position, 0);
  const faults = faultCount(shown, view.show);
  showList(shown, places, at, faults);
  const hasFault = (column) => FAULTS[view.show](column, places[at]);
  const faulty = faults.message ? all.filter((column) => !columns.includes(column) && hasFault(column)) : [];
  const missing = view.item && position < 0 && html("p", { class: "notice" }, `Item ${view.item} is not among these.`);
  const item = places.length > 0 ? itemView(caseData, [...columns, ...faulty], places[at], view.shade) : !faults.unknown && html("p", {}, "No item matches.");
  const place = document.getElementById("item");
  place.replaceChildren(html("div", {}, missing, item));
  markMatches(place, words);
}
