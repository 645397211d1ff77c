const PAGE = 100; // items in the list
const FEW_ARMS = 6; // a longer table is folded

const paired = (columns, place) => columns.length > 1 && columns.every((c) => c.scores[place] != null);
const gain = (columns, place) => (paired(columns, place) ? columns[1].scores[place] - columns[0].scores[place] : 0);
const unread = (column, place) => column.accuracy != null && column.scores[place] != null && column.answers[place] == null;

const FILTERS = new Map([
  ["", ["all items", () => true]],
  ["flips", ["flips", (columns, place) => gain(columns, place) !== 0]],
  ["lost", ["flips: better on the left", (columns, place) => gain(columns, place) < 0]],
  ["gained", ["flips: better on the right", (columns, place) => gain(columns, place) > 0]],
  ["unread", ["unread answers", (columns, place) => columns.some((c) => unread(c, place))]],
  ["truncated", ["cut off", (columns, place) => columns.some((c) => replyOf(c, place).truncated)]],
]);

function shownColumns(own, view) {
  const named = (label, side) => own.columns.find((c) => c.label === label) ?? own.columns[own.pair[side]];
  return [...new Set([named(view.left, 0), named(view.right, 1)])];
}

function mentions(own, columns, place, words) {
  const texts = columns.flatMap((column) => {
    const { question, gold, text, thinking, again, earlier = [] } = replyOf(column, place);
    return [data.texts[question], gold, column.answers[place], text?.text, thinking?.text, again?.text, ...earlier.map((turn) => turn.reply)];
  });
  return [own.items[place], ...texts].some((text) => text?.toLowerCase().includes(words));
}

function matchingPlaces(own, columns, view) {
  const [, passes] = FILTERS.get(view.show) ?? FILTERS.get("");
  const words = view.search?.toLowerCase();
  return [...own.items.keys()]
    .filter((place) => passes(columns, place))
    .filter((place) => !view.draw || own.draws?.[place] === view.draw - 1)
    .filter((place) => !words || mentions(own, columns, place, words));
}

function menu(title, name, options, chosen, keepsItem = false) {
  const change = ({ target }) => {
    location.hash = addressWith({ [name]: target.value, ...(keepsItem ? {} : { item: null }) });
  };
  const listed = options.map(([value, text]) => html("option", { value, selected: value === chosen && "" }, text));
  return html("label", {}, `${title} `, html("select", { id: name, change }, listed));
}

// One search is one step back, however many letters it has.
function search({ target }) {
  const address = addressWith({ search: target.value, item: null });
  history[currentView().search ? "replaceState" : "pushState"](null, "", address);
  showItems();
}

function controls(own, columns, view) {
  const arms = own.columns.map((column) => [column.label, column.label + (column.accuracy ? `, ${column.accuracy} right` : "")]);
  const draws = [...new Set(own.draws ?? [])].sort((a, b) => a - b).map((draw) => String(draw + 1));
  const shades = ["", ...Object.keys(SHADES)].map((name) => [name, name || "nothing"]);
  return html(
    "div",
    { class: "controls" },
    arms.length > 1 && menu("Left", "left", arms, columns[0].label, true),
    arms.length > 1 && menu("Right", "right", arms, columns.at(-1).label, true),
    menu("Show", "show", [...FILTERS].map(([name, [text]]) => [name, text]), view.show),
    own.draws && menu("Draw", "draw", [["", "all"], ...draws.map((draw) => [draw, draw])], view.draw),
    menu("Shade by", "shade", shades, view.shade, true),
    html("label", {}, "Search ", html("input", { id: "search", type: "search", value: view.search, input: search })),
  );
}

function itemLink(own, columns, place, chosen) {
  const sign = (score) => {
    if (score !== 0 && score !== 1) return score == null ? "– " : "◐ ";
    const word = score ? "right" : "wrong";
    return html("span", { class: word, role: "img", "aria-label": word }, score ? "✓ " : "✗ ");
  };
  const item = own.items[place];
  const link = { id: `item-${place}`, href: addressWith({ item }), "aria-current": chosen && "true", tabindex: !chosen && -1 };
  const question = questionOf(columns, place)?.slice(0, 80) ?? `item ${item}`;
  return html("li", {}, html("a", link, columns.map((column) => sign(column.scores[place])), question));
}

function itemList(own, columns, places, at) {
  const first = at - (at % PAGE);
  const step = (id, text, to) =>
    to in places && html("a", { id, href: addressWith({ item: own.items[places[to]] }) }, text);
  const sampled = own.items.length < own.total ? `, kept of ${own.total.toLocaleString("en")}` : "";
  const count = `${places.length.toLocaleString("en")} of ${own.items.length.toLocaleString("en")} items${sampled}`;
  const links = places.slice(first, first + PAGE).map((place) => itemLink(own, columns, place, place === places[at]));
  return html(
    "nav",
    { "aria-label": "Items" },
    html("p", { id: "count", role: "status" }, count),
    html("ul", { class: "items" }, links),
    html("p", { class: "pages" }, step("previous", "Previous (k)", at - 1), step("next", "Next (j)", at + 1)),
    html("p", { class: "pages" }, step("earlier", `${PAGE} back`, first - PAGE), step("later", `${PAGE} on`, first + PAGE)),
  );
}

// Apart from the rest, so that typing a search leaves its field alone.
function showItems() {
  const view = currentView();
  const own = caseAt(view);
  const columns = shownColumns(own, view);
  const places = matchingPlaces(own, columns, view);
  const found = places.findIndex((place) => own.items[place] === view.item);
  const at = Math.max(found, 0);
  const missing = view.item && found < 0 && html("p", { class: "notice" }, `Item ${view.item} is not among these.`);
  const shown = places.length > 0 ? itemView(own, columns, places[at], view.shade) : html("p", {}, "No item matches.");
  document.querySelector(".browser").replaceChildren(itemList(own, columns, places, at), html("div", {}, missing, shown));
  const [list, chosen] = [".items", ".items [aria-current]"].map((each) => document.querySelector(each));
  if (chosen) list.scrollTop = chosen.offsetTop - list.offsetTop - list.clientHeight / 2;
}

function caseView(own, view) {
  const columns = own.pair ? shownColumns(own, view) : [];
  const layers = columns.map((column) => column.layers);
  return [
    html("h1", { tabindex: -1 }, own.claim),
    html("p", {}, coloured(own.verdict), ` on ${own.task}, ${own.model}: ${own.finding}`),
    own.covers && html("p", { class: "quiet" }, `It covers ${own.covers}.`),
    bullets(own.flags),
    curveViews(own),
    own.tables.map(([rows, headers]) => (rows.length > FEW_ARMS ? folded("Each arm", table(headers, rows)) : table(headers, rows))),
    own.pair && [controls(own, columns, view), html("div", { class: "browser" })],
    html("div", { class: "charts" }, drawChart(own), layerCharts(columns, layers, "over all items")),
  ];
}
