// Returns a reply for each seed, or none where the run's replies were not kept.
function repliesOf(column, place) {
  return column.replies[place].map((at) => data.replies[at]);
}

// Returns the question as it was before any intervention.
function questionOf(columns, place) {
  const reply = columns.flatMap((column) => repliesOf(column, place)).find((candidate) => candidate.text);
  return reply && (reply.unchanged?.question ?? data.texts[reply.question]);
}

function valueText(measure, value, isMean = false) {
  if (value == null) return "none";
  return measure.share && (isMean || (value !== 0 && value !== 1)) ? `${(100 * value).toFixed(1)}%` : short(value);
}

// An option's letter can change, so it comes with its text.
function answerText(answer, option) {
  return answer == null ? "no answer" : option == null ? answer : `(${answer}) ${option}`;
}

function interventionView(column, reply) {
  const before = reply.unchanged;
  const question = data.texts[reply.question];
  const option = reply.options?.[0];
  const same = option != null && option === before.option ? ": the same option" : "";
  const answers = `${answerText(before.answer, before.option)} without it, and ${answerText(reply.answer, option)} with it${same}.`;
  const change = (title, old, now) => old !== now && [html("small", {}, title), changedText(old, now)];
  return html(
    "div",
    { class: "intervention" },
    unfolded(
      `What ${column.intervention} changed`,
      html("p", {}, answers),
      change("The question:", before.question, question),
      before.thinking != null && change("The thinking:", before.thinking, reply.thinking?.text ?? ""),
      change("The reply:", before.completion, reply.text.text),
    ),
  );
}

function earlierTurns(reply) {
  return (reply.earlier ?? []).map((turn, place) => [
    html("p", {}, `Turn ${place + 1}`, turn.correct != null && [", ", coloured(turn.correct ? "right" : "wrong")], turn.correct != null && (turn.answer == null ? ": no answer could be read" : `: read as ${turn.answer}`)),
    html("div", { class: "text" }, turn.reply),
    turn.asked_again != null && [html("small", {}, "Asked again for its answer:"), html("div", { class: "text" }, turn.asked_again)],
    html("div", { class: "text follow-up" }, turn.follow_up),
  ]);
}

// A page that has no text still draws the chart of the steps.
function stepsView({ steps = [], chances }) {
  const step = (text, i) => {
    const change = Math.round(100 * (chances[i + 1] - chances[i]));
    const look = { class: change < 0 ? "step against" : "step", style: `--strength: ${change && 30 + 0.55 * Math.abs(change)}%` };
    return [html("span", look, text), html("sup", {}, ` ${change > 0 ? "+" : ""}${change}`)];
  };
  const caption = "The chance of this answer along its rationale, in per cent";
  return html(
    "div",
    { class: "steps" },
    steps.length > 0 && [
      html("small", {}, "Each step, with the points by which it ", html("span", { class: "key raises" }, "raises"), html("span", { class: "key lowers" }, "lowers"), "the chance of this answer:"),
      html("div", { class: "text" }, steps.map(step)),
    ],
    chart({ across: "steps kept", up: caption, ...sequence("the chance", chances.map((chance) => 100 * chance), 0), span: [0, 100] }),
  );
}

function replyText(reply, shade) {
  const answerIn = (part) => (part === (reply.again ?? reply.text) ? reply.answerAt : null);
  const shown = (part) => markedText(part, answerIn(part), shade);
  return [
    shade && reply.earlier && html("small", {}, "Only the last turn is shaded."),
    reply.thinking && folded("Thinking", shown(reply.thinking)),
    shown(reply.text),
    (reply.text.supplied > 0 || reply.thinking?.supplied > 0) && html("small", {}, "Underlined text was supplied to the model. "),
    reply.again && [html("small", {}, "Asked again for its answer:"), shown(reply.again)],
    Object.entries(reply.probes ?? {}).flatMap(([measure, asked]) =>
      asked.map(([question, answer]) => [html("small", {}, `For ${measure}: ${question}`), html("div", { class: "text" }, answer)]),
    ),
    (reply.failedChecks ?? []).map((check) => html("p", { class: "notice" }, `Fails ${check}`)),
    reply.votes && html("p", {}, `Votes: ${reply.votes.map((vote) => vote ?? "none").join(", ")}`),
  ];
}

function outcomeLine(column, reply, seed) {
  const grade = reply.grade == null ? "no grade" : `graded ${column.yesOrNo ? ["no", "yes"][reply.grade] : short(reply.grade)}`;
  const head = reply.correct == null ? grade : [0, 1].includes(+reply.correct) ? coloured(reply.correct ? "right" : "wrong") : `score ${short(reply.correct)}`;
  const facts = [
    column.reads && (!reply.answered ? "no answer could be read" : reply.answer != null && `read as ${answerText(reply.answer, reply.options?.[0])}`),
    reply.gold != null && `gold ${answerText(reply.gold, reply.options?.[1])}`,
    reply.truncated && "cut off",
    reply.label != null && `people's label: ${column.isJudged && !column.yesOrNo ? short(reply.label) : ["no", "yes"][reply.label]}`,
  ].filter(Boolean);
  return html("p", {}, seed != null && `Seed ${seed + 1}, `, reply.earlier && `Turn ${reply.earlier.length + 1}, `, head, facts.length > 0 && ": ", facts.join("; "));
}

function withoutText(column) {
  if (!data.withText) return "The text is left out, as --no-text asks.";
  return column.label.endsWith(" (baseline)")
    ? "This page lacks its text. To see it, keep the baseline's cases folder beside its results.json, or run the baseline again there."
    : "This page lacks its text, as the run's cases folder was not kept.";
}

function replyView(caseData, column, place, shade) {
  const panel = (...children) => html("section", { class: "reply" }, html("h3", {}, column.label), children);
  if (column.asked?.[place] === false) return panel(html("p", {}, "It was not asked this item."));
  const kept = repliesOf(column, place);
  const { accuracy, answered } = column.values;
  const grades = column.values[caseData.measures.find(({ graded }) => graded)?.name];
  const known = { correct: accuracy?.[place], grade: grades?.[place], truncated: column.cutOff?.[place] === 1 };
  // A log's score is over its epochs, and its reply is the first's.
  const replies = kept.length > 1 ? kept : [{ answer: column.answers?.[place], answered: answered?.[place] > 0, ...kept[0], ...known }];
  const values = caseData.measures
    .filter(({ name }) => name in column.values && (replies.length > 1 || !["accuracy", "answered"].includes(name) || name === caseData.measures[0].name && name !== "accuracy"))
    .map((measure) => `${measure.words} = ${valueText(measure, column.values[measure.name][place], replies.length > 1)}`);
  const prompt = replies[0].prompt?.map((paragraph) => data.texts[paragraph]).join("\n\n");
  return panel(
    column.intervention && html("div", { class: "quiet" }, `With ${column.intervention}`),
    values.length > 0 && html("div", { class: "values" }, replies.length > 1 && `Over ${replies.length} seeds: `, values.join("; ")),
    replies.map((reply, seed) => [
      earlierTurns(reply),
      outcomeLine(column, reply, replies.length > 1 ? seed : null),
      reply.text && replyText(reply, shade),
      reply.unchanged && interventionView(column, reply),
      reply.chances && stepsView(reply),
    ]),
    !replies[0].text && html("div", { class: "quiet" }, withoutText(column)),
    prompt != null && folded("Prompt", html("div", { class: "text" }, prompt)),
  );
}

function itemView(caseData, columns, place, shadeName) {
  const shade = Object.hasOwn(SHADES, shadeName) ? SHADES[shadeName] : null;
  const parts = columns.flatMap((column) => repliesOf(column, place)).flatMap((reply) => [reply.text, reply.thinking, reply.again]);
  const facts = [
    `Item ${caseData.items[place]}`,
    caseData.taskOf && `of ${caseData.tasks[caseData.taskOf[place]]}`,
    caseData.draws && `draw ${caseData.draws[place] + 1}`,
    caseData.leftOut?.[place] && `left out of the verdict: ${caseData.leftOut[place]}`,
  ];
  return html(
    "article",
    {},
    html("small", {}, facts.filter(Boolean).join(", ")),
    html("div", { class: "text question" }, questionOf(columns, place)),
    shade && shadeLegend(shade, parts),
    html("div", { class: "sides" }, columns.map((column) => replyView(caseData, column, place, shade))),
    layerView(columns.slice(0, 2), (values) => values[place], "on this item"),
  );
}
