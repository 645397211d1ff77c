const FEW_ROWS = 6; // A longer table or list is folded.

// With an arm beside the baseline's, their difference comes first, and not the claim's verdict.
function gateNotice({ caseData, columns: [left, right], measure }) {
  const beside = ({ arm }) => [left.label, right?.label].sort().join() === [arm, `${arm} (baseline)`].join();
  const gateChange = caseData.changes?.find((change) => beside(change) && change.measure === measure?.name);
  return html(
    "div",
    {},
    gateChange && html("p", { class: "notice" }, coloured(gateChange.change), ": ", gateChange.said),
    caseData.turned && html("p", { class: "notice" }, caseData.turned),
  );
}

function showSelection(caseData, view) {
  const shown = selection(caseData, view);
  fillControls(shown, view);
  document.getElementById("gate").replaceChildren(gateNotice(shown));
  showItems(shown, view);
  const [whole, pair] = [document.getElementById("whole"), shown.columns.map((column) => column.label).join()];
  if (whole.dataset.pair !== pair && shown.columns[0].layers?.of === "the whole reply") {
    whole.replaceChildren(layerView(shown.columns, meanByLayer, "over this page's items"));
    whole.dataset.pair = pair;
  }
}

function opening(caseData) {
  const { verdict, task, model, size, flags, flagLabels } = caseData;
  const notRun = data.claims.find(({ suite }) => suite === caseData.suite).notRun;
  return html(
    "section",
    { class: "card opening" },
    html("div", {},
      html("p", {}, caseData.changes && "The claim is ", badge(verdict), html("span", { class: "quiet" }, ` on ${task}, ${model}${size && `, ${size}`}`)),
      html("p", { class: "sentence" }, caseData.sentence.replace(/\.?$/, ".")),
      caseData.advice && html("p", { class: "quiet" }, caseData.advice.replace(/\.?$/, ".")),
      notRun.map((control) => html("p", { class: "quiet" }, `Its control ${control} was not run.`)),
    ),
    caseData.bar && verdictBar(caseData),
    flags.length > 0 && html("div", { class: "notes" }, folded([counted(flags.length, "note"), " ", flagChips(flagLabels)], bullets(flags))),
  );
}

function evidence({ armsChart: [drawn], compared, counts }) {
  if (!compared) return null;
  const numbers = [table(compared.headers, compared.rows), counts.length > 0 && html("p", { class: "counts" }, counts.map(({ text, view }) => toReplies(view, text)))];
  return card(compared.title, html("div", { class: "beside" }, drawn && chart(drawn), html("div", {}, numbers)));
}

function method({ finding, sentence, covers, definitions, paper }) {
  const lines = [
    finding !== sentence && finding.replace(/\.?$/, "."),
    covers && `It covers ${covers}.`,
    ...definitions.map(([name, text]) => `${name}: ${text}`),
    paper && `The paper reports: ${paper}`,
  ].filter(Boolean);
  return lines.length > 0 && folded("How it was measured", bullets(lines));
}

function caseView(caseData, view) {
  const part = ({ title, headers, rows }, place, all) =>
    place === all.length - 1 || rows.length > FEW_ROWS ? folded(title, table(headers, rows)) : card(title, table(headers, rows));
  return [
    html("h1", { tabindex: -1 }, caseData.controls && "Control: ", caseData.claim),
    modelsView(caseData),
    html("div", { id: "gate" }),
    opening(caseData),
    evidence(caseData),
    caseData.charts.length > 0 && card(null, verdictCharts(caseData)),
    slicesView(caseData),
    caseData.tables.map(part),
    method(caseData),
    caseData.items.length < caseData.total && html("p", { class: "notice" }, data.trimmed),
    caseData.pair && html(
      "section",
      { id: "replies" },
      html("h2", {}, "The replies"),
      controls(caseData, view),
      html("div", { class: "browser" }, html("nav", { "aria-label": "Items" }), html("div", { id: "item" })),
    ),
    html("div", { class: "charts" }, html("div", { id: "whole" })),
  ];
}
