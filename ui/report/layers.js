// The table of layers, to sort and filter. A column that no row has a value for is left out.
const MOST_TABLE_ROWS = 3000;

function showLayers() {
  const longest = most(rows.map(row => row.timing?.share ?? 0));
  const bar = (share, full) => [percent(share), html("span", {class: "bar"},
    html("span", {style: `width: ${Math.min(100, 100 * share / full)}%`}))];
  const link = (name, row) => row.explanation === undefined ? name :
    html("a", {href: "#why-" + row.explanation, title: visible(name), click: () => openReasons(row.explanation)}, name);
  const change = (value, row) => html("span", {class: !row.baseline.is_clear ? "muted" : value < 0 ? "good" : "bad"},
    (value > 0 ? "+" : "") + percent(value));
  const columns = [
    {title: "#", value: row => row.row, show: String, rises: true},
    {title: "name", value: row => row.name, show: link},
    {title: "time", value: timeOf, show: time},
    {title: "change", value: row => row.baseline?.change, show: change},
    {title: "share", value: row => row.timing?.share, show: share => bar(share, longest)},
    {title: "shape", value: row => row.summary ?? row.output_tensor ?? row.spec},
    {title: "type", value: row => row.type},
    {title: "kernel", value: row => row.kernel ?? (report.device ? "none" : null)},
    {title: "layout", value: row => row.variant_label},
    {title: "source", value: row => row.stale ? "stale" : row.source},
    {title: "entry", value: row => "found" in row ? row.entry : null},
    {title: "launches", value: row => row.launches, show: String},
    {title: "GFLOP/s", value: row => row.timing?.gflops, show: figure},
    {title: "of roofline", value: row => row.timing?.roofline_share, show: share => bar(share, 1)},
    {title: "bound", value: row => row.timing?.bound},
    {title: "to gain", value: row => row.timing?.gain_us, show: time},
  ].filter(column => rows.some(row => column.value(row) != null));
  for (const column of columns)
    column.numeric = rows.some(row => typeof column.value(row) === "number");

  const body = html("tbody", {}), status = remark();
  const filter = html("input", {type: "search", placeholder: "Filter", "aria-label": "Filter the layers", input: draw});
  const collator = new Intl.Collator("en", {numeric: true});
  let sorted = columns[0], direction = 1;

  // Rows without a value come last either way.
  function compare(a, b) {
    const [x, y] = [sorted.value(a), sorted.value(b)];
    if (x == null || y == null) return (x == null) - (y == null);
    return direction * (sorted.numeric ? x - y : collator.compare(x, y));
  }

  function cell(column, row) {
    const value = column.value(row);
    return html("td", {class: column.numeric ? "number" : ""},
      value == null ? "" : column.show ? column.show(value, row) : value);
  }

  function draw() {
    const words = filter.value.toLowerCase().split(" ");
    const kept = rows.filter(row => {
      const text = visible(columns.map(column => column.numeric ? "" : column.value(row)).join(" ")).toLowerCase();
      return words.every(word => text.includes(word));
    }).sort(compare);
    const shown = kept.slice(0, MOST_TABLE_ROWS);
    body.replaceChildren(...shown.map(row => html("tr", {}, columns.map(column => cell(column, row)))));
    status.textContent = `${shown.length} of ${count(rows.length, "row")}. A heading sorts, and a name leads to its reasons.`;
    for (const column of columns)
      column.heading.setAttribute("aria-sort", column !== sorted ? "none" : direction > 0 ? "ascending" : "descending");
  }

  function sortBy(column) {
    direction = column === sorted ? -direction : column.numeric && !column.rises ? -1 : 1;
    sorted = column;
    draw();
  }

  for (const column of columns)
    column.heading = html("th", {class: column.numeric ? "number" : "", click: () => sortBy(column)},
      html("button", {}, column.title));
  addTo("layers", filter, html("div", {class: "scrolls"},
    html("table", {}, html("thead", {}, html("tr", {}, columns.map(column => column.heading))), body)), status);
  draw();
}
