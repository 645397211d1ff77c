// Offsets count code points, as Python does, so a text is split with Array.from.

const DARKEST_ENTROPY = 4; // nats
const SHADES = {
  probability: {
    legend: "The darker a token, the less likely it was.",
    strength: (part, i) => part.probabilities && 1 - part.probabilities[i] / 1000,
  },
  entropy: {
    legend: `The darker a token, the higher the entropy before it, up to ${DARKEST_ENTROPY} nats.`,
    strength: (part, i) => part.entropies && Math.min(part.entropies[i] / 100 / DARKEST_ENTROPY, 1),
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
    const look = { class: "token", style: `--strength: ${Math.round(85 * strength)}%`, title: tokenTitle(part, i) };
    pieces.push(letters.slice(written, first).join(""), html("span", look, letters.slice(first, last).join("")));
    written = last;
  }
  return [...pieces, letters.slice(written, to).join("")].filter((piece) => piece !== "");
}

function markedText(part, answerAt, shade) {
  const letters = Array.from(part.text);
  const [start, end] = answerAt ?? [0, 0];
  const between = (from, to) => shadedBetween(part, letters, from, to, shade);
  const answer = answerAt && html("mark", { title: "the answer as read" }, between(start, end));
  return html("div", { class: "text" }, between(0, start), answer, between(end, letters.length));
}

// What lies between the words that two texts start and end with.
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
