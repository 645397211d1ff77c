// With more cases than this, the grid does not name the task of a claim that has only one.
const MANY_CASES = 12;
const GATE_ROWS = 8;
const VERDICTS = ["supported", "refuted", "inconclusive", "unmeasurable", "error", "measured"];

// The numbers come before the place, so that a phone shows them.
function gateTable(headers, rows) {
  const reordered = ([change, suite, task, model, arm, was, now, by, ...rest]) => [change, arm, was, now, by, suite, task, model, ...rest];
  const row = ({ cells: [change, ...rest], what, link }) =>
    reordered([caseAt(link) ? html("a", { href: addressOf(link) }, coloured(change), `: ${what}`) : coloured(change), ...rest]);
  return html("div", { class: "changes" }, table(reordered(headers), rows.map(row)));
}

function gateBanner({ failed, headline }) {
  return html("p", { id: "banner", class: failed ? "banner failed" : "banner" }, headline);
}

function gateView({ headers, rows, remarks }) {
  const shown = rows.filter(({ cells }) => cells[0] !== "stayed").slice(0, GATE_ROWS);
  const rest = rows.slice(shown.length);
  const stayed = rest.filter(({ cells }) => cells[0] === "stayed").length;
  const changed = rest.length > stayed ? `${rest.length - stayed} more that changed, and ` : "";
  return [
    shown.length > 0 && gateTable(headers, shown),
    rest.length > 0 && folded(`${changed}${stayed} that stayed`, gateTable(headers, rest)),
    remarks.length > 0 && folded("What differs", bullets(remarks)),
  ];
}

function tallyView(chosen) {
  const chip = (verdict, cases) =>
    cases.length > 0 &&
    html(
      "button",
      { id: `only-${verdict}`, type: "button", "aria-pressed": String(verdict === chosen), click: () => (location.hash = addressOf({ verdict })) },
      `${cases.length} `,
      verdict ? coloured(verdict) : cases.length === 1 ? "case" : "cases",
    );
  const chips = VERDICTS.map((verdict) => chip(verdict, data.cases.filter((caseData) => caseData.verdict === verdict)));
  const change = ({ target }) => document.body.classList.toggle("brief", target.checked);
  const box = html("input", { type: "checkbox", checked: document.body.matches(".brief") && "", change });
  const brief = data.cases.length > MANY_CASES && html("label", {}, box, " Verdicts only");
  return html("p", { class: "tally", role: "group", "aria-label": "Filter by verdict" }, chip("", data.cases), chips, brief);
}

function caseLine(caseData, namesTask, namesBound) {
  const task = caseData.tasks.length > 0 ? ` on ${caseData.tasks.length} tasks` : namesTask && ` on ${caseData.task}`;
  const verdict = html("a", { href: caseAddress(caseData, { show: caseData.opensOn }) }, badge(caseData.verdict));
  const facts = [task, caseData.size && `${task ? "," : " on"} ${caseData.size}`, namesBound && caseData.claimed && `; claimed: ${caseData.claimed}`];
  return html("div", { class: "case" }, verdict, html("span", { class: "quiet" }, facts.filter(Boolean)), html("div", { class: "effect" }, caseData.sentence), flagChips(caseData.flagLabels));
}

function claimRow(cases, models, namesTasks) {
  const [first] = cases;
  const differ = new Set(cases.map((caseData) => caseData.claimed)).size > 1;
  const { holds, notRun } = data.claims.find(({ suite }) => suite === first.suite);
  const remarks = [!differ && first.claimed && `Claimed: ${first.claimed}.`, holds, ...notRun.map((control) => `Its control ${control} was not run.`)];
  const cell = (model) => {
    const ofModel = cases.filter((caseData) => caseData.model === model);
    return html("td", { "data-model": ofModel.length > 0 && models.length > 1 && model }, ofModel.map((caseData) => caseLine(caseData, namesTasks, differ)));
  };
  return html(
    "tr",
    { class: first.controls && "control" },
    html("th", { scope: "row" }, first.controls && "↳ Control: ", first.claim, remarks.filter(Boolean).map((remark) => html("small", {}, remark))),
    models.map(cell),
  );
}

function findingsView({ verdict = "" }) {
  const distinct = (cases, key) => [...new Set(cases.map((caseData) => caseData[key]))];
  const cases = data.cases.filter((caseData) => !verdict || caseData.verdict === verdict);
  const models = distinct(data.cases, "model").filter((model) => cases.some((caseData) => caseData.model === model));
  const namesTasks = (suite) => data.cases.length <= MANY_CASES || distinct(data.cases.filter((caseData) => caseData.suite === suite), "task").length > 1;
  const rows = distinct(cases, "suite").map((suite) => claimRow(cases.filter((caseData) => caseData.suite === suite), models, namesTasks(suite)));
  const head = html("tr", {}, ["claim", ...models].map((name) => html("th", { scope: "col" }, name)));
  return [
    html("h1", { tabindex: -1 }, "Findings"),
    data.gate && gateView(data.gate),
    tallyView(verdict),
    html("div", { class: models.length > 4 ? "scroll" : "scroll fits" }, html("table", { class: "grid", style: `--models: ${models.length}` }, html("thead", {}, head), html("tbody", {}, rows))),
    html("p", { class: "quiet" }, "Each verdict leads to its items. Intervals are in brackets. ⚑ names a reason to read a result with care, and its page says more."),
    folded("How it was run", data.runs.map((facts) => table(["", "this run"], facts))),
  ];
}
