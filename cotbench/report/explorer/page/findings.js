function gateRow([change, suite, task, model, arm, ...numbers]) {
  const own = caseAt({ suite, task, model });
  const gated = own?.columns.some((column) => column.label === `${arm} (baseline)`);
  const pair = gated ? { left: `${arm} (baseline)`, right: arm } : {};
  const href = own && caseAddress(own, { ...pair, show: "flips" });
  return [own ? html("a", { href }, coloured(change)) : coloured(change), suite, task, model, arm, ...numbers];
}

function gateView({ failed, headline, headers, rows, remarks }) {
  return [
    html("h2", {}, "Against the baseline"),
    html("p", { class: failed && "failed" }, headline),
    rows.length > 0 && table(headers, rows.map(gateRow)),
    bullets(remarks),
  ];
}

function claimView(cases) {
  const [first] = cases;
  const row = (own) => [
    html("a", { href: caseAddress(own) }, coloured(own.verdict)),
    ...[own.task, own.model, own.effect, own.subject, own.shortFlags],
  ];
  return html(
    "section",
    { class: "claim" },
    html("h2", {}, first.controls && "Control: ", first.claim),
    first.paper && html("p", { class: "quiet" }, `The paper reports: ${first.paper}`),
    table(["verdict", "task", "model", "effect (interval)", "effect of", "flags"], cases.map(row)),
  );
}

function findingsView() {
  const suites = [...new Set(data.cases.map((own) => own.suite))];
  return [
    html("h1", { tabindex: -1 }, "Findings"),
    html("p", { class: "quiet" }, "Each verdict leads to its items."),
    data.gate && gateView(data.gate),
    suites.map((suite) => claimView(data.cases.filter((own) => own.suite === suite))),
  ];
}
