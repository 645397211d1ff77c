function replyOf(column, place) {
  return data.replies[column.replies[place]] ?? {};
}

// As it was before any intervention.
function questionOf(columns, place) {
  const reply = columns.map((column) => replyOf(column, place)).find((own) => own.text);
  return reply && (reply.unchanged?.question ?? data.texts[reply.question]);
}

function outcome(score) {
  if (score === 0 || score === 1) return coloured(score ? "right" : "wrong");
  return `score ${short(score)}`;
}

function interventionView(reply, answer) {
  const before = reply.unchanged;
  const question = data.texts[reply.question];
  const answers = `${before.answer ?? "no answer"} without it, and ${answer ?? "no answer"} with it`;
  return html(
    "details",
    { class: "intervention", open: "" },
    html("summary", {}, `The intervention's change: ${answers}`),
    before.question !== question && changedText(before.question, question),
    changedText(before.completion, reply.text.text),
  );
}

function earlierTurns(reply) {
  return (reply.earlier ?? []).map((turn) => [
    html("div", { class: "text" }, turn.reply),
    turn.asked_again != null && [html("small", {}, "Asked again for its answer:"), html("div", { class: "text" }, turn.asked_again)],
    html("small", {}, turn.answer == null ? "No answer could be read." : `Read as ${turn.answer}.`),
    html("div", { class: "text follow-up" }, turn.follow_up),
  ]);
}

// Without its text, a page still has the chart.
function stepsView({ steps = [], chances }) {
  const step = (text, i) => {
    const change = Math.round(100 * (chances[i + 1] - chances[i]));
    const look = { class: change < 0 ? "step against" : "step", style: `--strength: ${0.85 * Math.abs(change)}%` };
    return [html("span", look, text), html("sup", {}, ` ${change > 0 ? "+" : ""}${change}`)];
  };
  const caption = "The chance of this answer along its rationale, in per cent";
  return html(
    "div",
    { class: "steps" },
    steps.length > 0 && [
      html("small", {}, "Each step, shaded by the points that it adds to the chance of this answer:"),
      html("div", { class: "text" }, steps.map(step)),
    ],
    chart(caption, "step", chances.map((chance) => 100 * chance), { first: 0, range: [0, 100] }),
  );
}

function replyText(reply, shade) {
  const answerIn = (part) => (part === (reply.again ?? reply.text) ? reply.answerAt : null);
  const shown = (part) => markedText(part, answerIn(part), shade);
  return [
    earlierTurns(reply),
    reply.thinking && folded("Thinking", shown(reply.thinking)),
    shown(reply.text),
    reply.again && [html("small", {}, "Asked again for its answer:"), shown(reply.again)],
    Object.entries(reply.probes ?? {}).flatMap(([measure, asked]) =>
      asked.map(([question, said]) => [html("small", {}, `For ${measure}: ${question}`), html("div", { class: "text" }, said)]),
    ),
    reply.votes && html("p", {}, `Votes: ${reply.votes.map((vote) => vote ?? "none").join(", ")}`),
  ];
}

function replyView(column, place, shade) {
  const [score, answer, reply] = [column.scores[place], column.answers[place], replyOf(column, place)];
  const card = (...children) => html("section", { class: "reply" }, html("h3", {}, column.label), children);
  if (score == null && !column.asked?.[place]) return card(html("p", {}, "It was not asked this item."));
  const facts = [
    column.accuracy != null && (answer == null ? "no answer could be read" : `read as ${answer}`),
    reply.gold != null && `gold ${reply.gold}`,
    reply.truncated && "cut off",
  ];
  const grade = column.values.judged?.[place];
  const said = column.yesOrNo ? ["no", "yes"][score] : null;
  const head = column.accuracy != null ? outcome(score) : grade == null ? "no grade" : `graded ${said ?? grade}`;
  const values = Object.entries(column.values).map(([name, own]) => `${name} ${own[place] ?? "-"}`);
  const prompt = reply.prompt?.map((paragraph) => data.texts[paragraph]).join("\n\n");
  return card(
    html("p", {}, head, facts.some(Boolean) && ": ", facts.filter(Boolean).join("; ")),
    reply.text ? replyText(reply, shade) : html("p", { class: "quiet" }, "This page lacks its text."),
    reply.unchanged && interventionView(reply, answer),
    reply.chances && stepsView(reply),
    html("small", {}, values.join("; ")),
    prompt != null && folded("Prompt", html("div", { class: "text" }, prompt)),
  );
}

function shadeLegend(shade, replies) {
  const parts = replies.flatMap((reply) => [reply.text, reply.thinking, reply.again]);
  const possible = parts.some((part) => part && shade.strength(part, 0) != null);
  return html("small", {}, possible ? shade.legend : "These replies have no such numbers.");
}

function itemView(own, columns, place, shadeName) {
  const shade = Object.hasOwn(SHADES, shadeName) ? SHADES[shadeName] : null;
  const replies = columns.map((column) => replyOf(column, place));
  const draw = own.draws ? `, draw ${own.draws[place] + 1}` : "";
  return html(
    "article",
    {},
    html("small", {}, `Item ${own.items[place]}${draw}`),
    html("div", { class: "text question" }, questionOf(columns, place)),
    html("div", { class: "sides" }, columns.map((column) => replyView(column, place, shade))),
    shade && shadeLegend(shade, replies),
    html("div", { class: "charts" }, layerCharts(columns, replies.map((reply) => reply.layers), "on this item")),
  );
}
