// Every element is made here. A string only ever becomes a text node, so no text can be markup.

const data = JSON.parse(document.getElementById("data").textContent);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// A cell with a view leads to the replies behind its number.
function table(headers, rows) {
  const head = html("tr", {}, headers.map((header) => html("th", { scope: "col" }, header)));
  const body = rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell?.view ? toReplies(cell.view, cell.text) : cell))));
  const whole = html("table", {}, html("thead", {}, head), html("tbody", {}, body));
  return html("div", { class: "scroll" }, whole);
}

function toReplies(view, ...children) {
  return html("a", { href: caseAddress(currentView(), view), "data-jumps": "" }, children);
}

function bullets(lines) {
  return lines.length > 0 && html("ul", {}, lines.map((line) => html("li", {}, line)));
}

const opened = new Map(); // It keeps a fold as it was left, by title, from item to item.

function fold(title, isOpen, children) {
  const name = [title].flat()[0];
  const toggle = ({ target }) => opened.set(name, target.open);
  return html("details", { open: (opened.get(name) ?? isOpen) && "", toggle }, html("summary", {}, title), children);
}

const folded = (title, ...children) => fold(title, false, children);
const unfolded = (title, ...children) => fold(title, true, children);

function short(value) {
  return (Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : Math.round(value)).toLocaleString("en", { maximumFractionDigits: 12 });
}

function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

// Shows one of our own words, such as a verdict, in its colour.
function coloured(word) {
  return html("span", { class: word }, word);
}

const MARKS = { supported: "✓", refuted: "✗", error: "!", inconclusive: "?", unmeasurable: "–", measured: "•" };

// The mark tells verdicts apart for a reader who cannot tell the colours apart.
function badge(verdict) {
  return html("span", { class: `badge ${verdict}`, "data-mark": MARKS[verdict] }, verdict);
}

function flagChips(labels) {
  return labels.map((label) => html("span", { class: "flag" }, label));
}

function card(title, ...children) {
  return html("section", { class: "card" }, title && html("h2", {}, title), children);
}
