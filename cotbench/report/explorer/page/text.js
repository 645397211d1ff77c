// Offsets count code points, as Python does, so a text is split with Array.from.

const HIGHEST_ENTROPY = 4; // It is in nats.
const SHADES = {
  probability: {
    ends: ["probability 100%", "0%"],
    strength: (part, i) => part.probabilities && 1 - part.probabilities[i] / 1000,
  },
  entropy: {
    ends: ["entropy 0", `${HIGHEST_ENTROPY} nats`],
    strength: (part, i) => part.entropies && Math.min(part.entropies[i] / 100 / HIGHEST_ENTROPY, 1),
  },
};

function tokenTitle(part, i) {
  const probability = part.probabilities && `probability ${(part.probabilities[i] / 10).toFixed(1)}%`;
  const entropy = part.entropies && `entropy ${(part.entropies[i] / 100).toFixed(2)} nats`;
  return [probability, entropy].filter(Boolean).join(", ");
}

function shadedBetween(part, letters, from, to, shade) {
  const pieces = [];
  let [written, start] = [from, part.start];
  for (const [i, length] of (shade && part.lengths ? part.lengths : []).entries()) {
    const [first, last] = [Math.max(start, from), Math.min(start + length, to)];
    const strength = shade.strength(part, i);
    start += length;
    if (first >= last || strength == null) continue;
    const title = tokenTitle(part, i);
    const look = { class: "token", style: `--strength: ${Math.round(85 * strength)}%`, title, "data-says": title };
    pieces.push(letters.slice(written, first).join(""), html("span", look, letters.slice(first, last).join("")));
    written = last;
  }
  return [...pieces, letters.slice(written, to).join("")].filter((piece) => piece !== "");
}

function markedText(part, answerAt, shade) {
  const letters = Array.from(part.text);
  const given = Math.min(part.supplied, letters.length);
  const [start, end] = (answerAt ?? [0, 0]).map((at) => Math.max(at, given));
  const between = (from, to) => shadedBetween(part, letters, from, to, shade);
  const says = "supplied to the model, which did not write it here";
  const supplied = given > 0 && html("span", { class: "supplied", title: says, "data-says": says }, letters.slice(0, given).join(""));
  const answer = start < end && html("mark", { title: "the answer as read" }, between(start, end));
  return html("div", { class: "text" }, supplied, between(given, start), answer, between(end, letters.length));
}

function shadeLegend(shade, parts) {
  if (!parts.some((part) => part && shade.strength(part, 0) != null)) return html("small", {}, "These replies have no such numbers.");
  const [least, most] = shade.ends;
  return html("small", { class: "scale" }, least, html("span"), `${most}. Tap a token for its numbers, or step through them with [ and ].`);
}

function markMatches(root, words) {
  if (words.length === 0) return;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  for (const block of root.querySelectorAll(".text")) {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    for (const node of nodes) {
      node.replaceWith(...node.data.split(pattern).map((piece, i) => (i % 2 ? html("span", { class: "match" }, piece) : piece)));
    }
  }
}

// Marks what changed, which is all between the words that both texts start and end with.
function changedText(before, after) {
  const [old, now] = [before, after].map((text) => text.split(/(\s+)/));
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (tail < shorter - head && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const middle = (tag, words) => {
    const text = words.slice(head, words.length - tail).join("");
    return text !== "" && html(tag, {}, text);
  };
  const [start, end] = [now.slice(0, head).join(""), now.slice(now.length - tail).join("")];
  return html("div", { class: "text" }, start, middle("del", old), middle("ins", now), end);
}
