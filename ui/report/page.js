// The heading, the figures and the device; and then every part in turn.
function showSummary() {
  const {device, listing} = report;
  document.title = visible(report.title) + " \u00b7 tunescope";
  document.getElementById("title").replaceChildren(visible(report.title));
  addTo("subtitle", [
    device && device.name + (device.profile ? " (a profile)" : ""),
    listing.openvino ? "OpenVINO " + listing.openvino : !listing.row_kind && report.catalog + " catalog",
    report.forced.length > 0 && "force " + report.forced.join(" "), report.denied.length > 0 && "deny " + report.denied.join(" "),
    `tunescope ${report.version}`, new Date(1000 * report.written).toISOString().slice(0, 16).replace("T", " ") + " UTC",
  ].filter(Boolean).join(" \u00b7 "));
  const timed = rows.filter(timeOf), total = listing.total?.timing;
  const totalUs = total?.time_us ?? sum(timed, timeOf);
  const card = (value, text) => html("div", {class: "card"}, html("strong", {}, value), html("span", {class: "muted"}, text));
  const worst = rows.reduce((a, b) => (b.timing?.gain_us ?? 0) > (a.timing?.gain_us ?? 0) ? b : a);
  addTo("figures",
    card(rows.length, rows.length === timed.length ? "rows, all timed" : `rows, ${timed.length} timed`),
    timed.length > 0 && card(time(totalUs), rows.length === timed.length ? "in all" : "in the timed rows"),
    total?.roofline_share && card(percent(total.roofline_share), "of the roofline"),
    worst.timing?.gain_us > 0 && card(time(worst.timing.gain_us), `at most to gain in ${worst.name}`),
    report.tuning?.layers.length > 0 && card(sum(report.tuning.layers, item => sum(Object.values(item.trials), Number)), "trials"));
  const notes = new Set([report, listing, report.timeline, report.tuning].flatMap(part => part?.notes ?? []));
  for (const node of listing.unsupported ?? []) notes.add(`${node.type} '${node.node}' is unsupported: ${node.reason}`);
  addTo("notes", [...notes].map(note => html("p", {class: "warning"}, "Note: ", note)));
}

function showDevice() {
  const device = report.device;
  const bytes = size => size && (size < 2 ** 20 ? figure(size / 2 ** 10) + " KiB" : size < 2 ** 30 ? figure(size / 2 ** 20) + " MiB" : figure(size / 2 ** 30) + " GiB");
  addTo("device", !device ? remark("The device isn't known.") : fields([
    ["name", `${device.name} (${device.type})`], ["profile", device.profile], ["platform", device.platform],
    ["driver", device.driver], ["version", device.version], ["compute units", device.compute_units],
    ["work-group", device.max_work_group_size], ["local memory", bytes(device.local_memory_bytes)],
    ["memory", bytes(device.global_memory_bytes)], ["capabilities", device.capabilities.join(", ")],
    ["extensions", device.extensions.join(", ")]]));
}

for (const show of [showSummary, showLayers, showTimeline, showRoofline, showTuning, showReasons, showDevice]) show();
const drawCharts = () => charts.forEach(draw => draw());
addEventListener("resize", drawCharts);
drawCharts();
