// Intervals as bars on one scale. A row has its `ends`, which are the estimate, the low end and the high end.

function scaleOf(rows, marks) {
  const values = [...rows.flatMap(({ ends }) => ends), ...marks].filter((value) => value != null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least || Math.abs(most) || 1) * 0.12;
  return spread(least - margin, most + margin, 0, 100);
}

// Returns the stretches, in per cent of the track, on which the claim holds.
function claimedStretches({ bounds, side }, at) {
  if (!side) return [];
  const [low, high] = [Math.min(...bounds), Math.max(...bounds)].map(at);
  if (bounds.length === 1) return [side === ">" ? [high, 100] : [0, low]];
  return side === "<" ? [[low, high]] : [[0, low], [high, 100]];
}

function track({ ends: [estimate, low, high], text }, kind, claim, at) {
  const span = (name, from, to) => html("span", { class: name, style: `left: ${from}%; width: ${to - from}%` });
  const point = (name, value) => html("span", { class: name, style: `left: ${at(value)}%` });
  return html(
    "span",
    { class: `track ${kind}`, role: "img", "aria-label": text },
    claimedStretches(claim, at).map((stretch) => span("claimed", ...stretch)),
    claim.bounds.map((bound) => point("bound", bound)),
    span("reach", low == null ? 0 : at(low), high == null ? 100 : at(high)),
    point("estimate", estimate),
  );
}

function intervalKey({ side, expected, level }) {
  const key = (name, text) => html("span", { class: `key ${name}` }, text);
  return html("small", {}, key("of-interval", `${level} interval`), side && key("of-claim", `the claim: ${expected}`));
}

function verdictBar({ bar, verdict }) {
  const at = scaleOf([bar], bar.bounds);
  const labels = bar.bounds.map((bound) => html("span", { style: `left: ${at(bound)}%` }, short(bound)));
  return html(
    "div",
    { class: "verdict-bar", style: `--tone: var(--${{ supported: "good", refuted: "bad" }[verdict] ?? "quiet"})` },
    html("p", {}, html("strong", {}, bar.text), html("span", { class: "quiet" }, ` ${bar.of}`)),
    track(bar, verdict, bar, at),
    html("div", { class: "bounds" }, labels),
    intervalKey(bar),
  );
}

// Each row has a `label`, and a `kind` that colours its bar.
function forest(rows, claim) {
  const at = scaleOf(rows, claim.bounds);
  const line = (row) => html("li", { class: row.stands && "stands" }, html("span", {}, row.label), track(row, row.kind, claim, at), html("span", {}, row.text));
  return html("ul", { class: "forest" }, rows.map(line));
}

function modelsView(caseData) {
  const claim = data.claims.find(({ suite }) => suite === caseData.suite);
  const shared = claim.tasks.find(({ task }) => task === caseData.task);
  if (!shared) return claim.holds && card(claim.holds);
  const cases = data.cases.filter(({ suite, task, bar }) => suite === caseData.suite && task === caseData.task && bar);
  const row = (other) => ({
    ...other.bar,
    kind: other.verdict,
    stands: other === caseData,
    label: [html("a", { href: caseAddress(other) }, other.model), " ", coloured(other.verdict)],
  });
  const mean = shared.mean ? [{ ...shared.mean, kind: "measured", label: "mean of these" }] : [];
  const names = shared.bySize?.series.map(({ name }) => name);
  return card(
    claim.holds || "Across models",
    forest([...cases.map(row), ...mean], cases[0].bar),
    intervalKey(cases[0].bar),
    shared.pooled && html("p", { class: "quiet" }, shared.pooled),
    shared.bySize && folded("Against the models' sizes", chart(shared.bySize, names)),
  );
}

function slicesView({ slices }) {
  if (!slices) return null;
  const row = (slice) => ({
    ...slice,
    kind: slice.differs ? "differs" : "measured",
    stands: slice.differs,
    label: [toReplies({ ...slice.view, slice: slice.name }, slice.name), html("small", {}, ` ${counted(slice.n, "item")}`), slice.differs && [" ", flagChips(["differs"])]],
  });
  const all = slices.effects.map(({ title, rows }) => [html("small", {}, `${title}, with 95% intervals. The line is at zero.`), forest(rows.map(row), { bounds: [0] })]);
  const differs = slices.effects.some(({ rows }) => rows.some((slice) => slice.differs));
  return differs ? card("Where the difference lies", html("p", {}, slices.sentence), all) : folded(slices.sentence, all);
}
