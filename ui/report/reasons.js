// Each different layer's candidates, with every reason for a rejection.
function openReasons(position) {
  document.getElementById("why-" + position).open = true;
}

function whatIf({text, keeps_maths}) {
  return html("li", {class: keeps_maths ? "good" : "warning"}, keeps_maths ? "usable with " : "only for other maths, with ",
    html("code", {}, text));
}

function candidateRow(candidate, chosen) {
  const [mark, kind] = candidate.kernel === chosen ? ["\u2605", "good"] : candidate.usable ? ["\u2713", "good"] : ["\u2717", "bad"];
  const reasons = (candidate.reasons ?? []).map(reason => html("li", {}, html("span", {class: "muted"}, reason.check + ": "), reason.message));
  const facts = [candidate.kernel === chosen ? "chosen" : "usable", candidate.priority_name && "priority " + candidate.priority_name,
    candidate.best?.time_us && "best time " + time(candidate.best.time_us), candidate.best?.reason];
  // OpenVINO gives no reasons, so its `reason` quotes those of an older release, and says so.
  return html("div", {class: "candidate"},
    html("div", {}, html("span", {class: kind}, mark + " "), html("code", {}, candidate.kernel)),
    candidate.usable ? html("div", {}, facts.filter(Boolean).join(", "))
      : html("ul", {}, candidate.reason ? html("li", {}, candidate.reason) : reasons, candidate.what_if?.text && whatIf(candidate.what_if)));
}

function showReasons() {
  const explanations = report.explanations ?? [];
  const names = explanations.map(() => []);
  for (const row of rows) names[row.explanation]?.push(row.name);
  addTo("reasons", !explanations.length && remark("These rows don't say which other kernels could run."),
    explanations.map((explanation, position) => {
      const [first, ...others] = names[position];
      const candidates = explanation.candidates ?? [], chosen = explanation.chosen?.kernel;
      const rejected = candidates.filter(candidate => !candidate.usable).length;
      return html("details", position ? {id: "why-" + position} : {id: "why-0", open: ""},
        html("summary", {}, html("b", {}, first), others.length > 0 && html("span", {class: "muted"}, `and ${others.length} more`),
          html("code", {}, chosen ?? "no kernel"),
          candidates.length > 0 && html("span", {class: "muted"}, `${candidates.length - rejected} usable, ${rejected} rejected`)),
        fields([["layer", explanation.variant ?? explanation.layer ?? explanation.spec], ["also", others.join(", ")],
          ["why", explanation.why], ["evidence", explanation.evidence?.text],
          ["configuration", explanation.chosen?.meaning ?? explanation.chosen?.configuration ?? explanation.configuration],
          ["key", explanation.key], ["notes", explanation.notes?.join("; ")]]),
        html("div", {}, candidates.map(candidate => candidateRow(candidate, chosen))));
    }));
}
