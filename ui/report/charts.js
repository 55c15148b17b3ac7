// The timeline, the roofline and the tuning curves.
const charts = [];

// It is drawn for the width that it gets, so that its text keeps its size on a narrow screen.
function chart(label, height, draw) {
  const box = html("div", {style: `height: ${height}px`});
  charts.push(() => {
    const width = box.clientWidth;
    box.replaceChildren(svg("svg", {width, height, role: "img", "aria-label": label}, draw(width)));
  });
  return box;
}

function logScale(low, high, from, to) {
  const scale = value => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  const decades = Math.log10(high / low), room = Math.abs(to - from) / decades;
  const multiples = decades < 0.7 ? [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8] : room > 110 ? [1, 2, 5] : [1];
  scale.ticks = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power += Math.ceil(25 / room))
    scale.ticks.push(...multiples.map(m => m * 10 ** power).filter(tick => tick >= low && tick <= high));
  return scale;
}

const line = (kind, x1, y1, x2, y2) => svg("line", {class: kind, x1, y1, x2, y2});
const label = (x, y, anchor, text, kind = "") => svg("text", {x, y, "text-anchor": anchor, class: kind}, text);
const levels = (y, left, right, format) => y.ticks.map(tick =>
  [line("grid", left, y(tick), right, y(tick)), label(left - 5, y(tick) + 4, "end", format(tick))]);

function stepText(step) {
  const cost = step.basis ? `${step.basis === "estimate" ? "about " : ""}${time(step.time_us)}, ${percent(step.share)}` : "not timed";
  return [`${step.name}: ${step.kernel}, ${cost}`, step.reorder, step.fusion, ...step.unfused].filter(Boolean).join("; ");
}

function showTimeline() {
  const {steps, time_us: total, order, untimed, estimated} = report.timeline;
  const caption = html("p", {class: "caption"}, "Point at a step for its time and reasons.");
  const mark = step => step.reorder ? "R" : step.unfused.length ? "!" : step.fusion ? "F" : "";
  const drawStep = (step, position, width) => {
    const x = width * (total ? step.start_us / total : position / steps.length);
    const span = width * (total ? step.share : 1 / steps.length);
    const kind = step.reorder ? "reorder" : step.basis && step.basis !== "estimate" ? "" : "estimate";
    const tell = () => caption.replaceChildren(visible(stepText(step)));
    return (span || step.reorder) && [
      svg("rect", {class: "step " + kind, x, y: 16, width: Math.max(span, 1), height: 44, mouseenter: tell, click: tell},
        svg("title", {}, stepText(step))),
      span > 7 * visible(step.name).length + 6 && label(x + span / 2, 42, "middle", step.name, "inside " + kind),
      (span > 9 || step.reorder) && label(x + span / 2, 11, "middle", mark(step), step.reorder ? "reorder" : "")];
  };
  const axis = width => [0, 0.25, 0.5, 0.75, 1].map(part => [line("grid", part * width, 60, part * width, 66),
    label(part * width, 78, part === 0 ? "start" : part === 1 ? "end" : "middle", part ? time(part * total) : "0")]);
  const reasons = (title, texts) => {
    const found = steps.flatMap(step => texts(step).filter(Boolean).map(text => html("li", {}, html("b", {}, step.name), ": ", text)));
    return found.length > 0 && html("details", {}, html("summary", {}, `${title} (${found.length})`), html("ul", {}, found));
  };
  addTo("timeline",
    remark(count(steps.length, "step"),
      order === "list" ? " as listed" : order === "first launch" ? " by first launch" : " in the order that they run",
      total ? ", with widths by time." : ". None is timed, so all are equally wide.",
      estimated > 0 && ` The pale ones (${estimated}) are estimates.`, total > 0 && untimed > 0 && ` Steps without a time (${untimed}) have no width.`),
    chart("Timeline", 82, width => [steps.map((step, i) => drawStep(step, i, width)), total > 0 && axis(width)]),
    caption,
    reasons("R: reorders", step => [step.reorder]),
    reasons("F: fusions", step => [step.fusion]),
    reasons("!: not fused", step => step.unfused));
}

function showRoofline() {
  const roof = report.listing.roofline;
  const placed = rows.filter(row => row.timing?.gflops > 0 && row.timing.gb_per_s > 0 && row.timing.bound);
  if (!roof || !placed.length)
    return addTo("roofline", remark("No layer has both a time on this device and a known amount of arithmetic. ",
      html("code", {}, "bench all"), " times them."));
  const intensity = row => row.timing.gflops / row.timing.gb_per_s;
  const peaks = [["f32", roof.gflops]];
  if (roof.gflops_f16 > roof.gflops && placed.some(row => row.spec?.includes("type=f16")))
    peaks.push(["f16", roof.gflops_f16]);
  const xs = [...placed.map(intensity), ...peaks.map(([, peak]) => peak / roof.gb_per_s)];
  const ys = [...placed.map(row => row.timing.gflops), ...peaks.map(([, peak]) => peak)];
  const [low, high] = [least(xs) / 2, most(xs) * 2];
  const largest = most(placed.map(row => row.timing.share));
  const text = row => `${row.name}: ${row.kernel}, ${time(row.timing.time_us)}, ${figure(row.timing.gflops)} GFLOP/s, ` +
    `${percent(row.timing.roofline_share)} of what ${row.timing.bound} allows`;
  const caption = html("p", {class: "caption"}, "Point at a layer for its figures.");
  const draw = width => {
    const x = logScale(low, high, 52, width - 14);
    const y = logScale(Math.min(least(ys) / 1.5, low * roof.gb_per_s), most(ys) * 1.6, 322, 16);
    return [
      levels(y, 52, width - 14, figure),
      x.ticks.map(tick => [line("grid", x(tick), 16, x(tick), 322), label(x(tick), 336, "middle", figure(tick))]),
      label(0, 10, "start", "GFLOP/s"), label(width - 14, 354, "end", "FLOP for each byte moved"),
      peaks.map(([type, peak]) => [
        svg("polyline", {class: "curve", points: [x(low), y(low * roof.gb_per_s), x(peak / roof.gb_per_s), y(peak), x(high), y(peak)].join(" ")}),
        label(x(peak / roof.gb_per_s) - 4, y(peak) - 4, "end", `${figure(peak)} GFLOP/s in ${type}`)]),
      [...placed].sort((a, b) => b.timing.share - a.timing.share).map(row => {
        const tell = () => caption.replaceChildren(visible(text(row)));
        return svg("circle", {class: "point " + row.timing.bound, cx: x(intensity(row)), cy: y(row.timing.gflops),
          r: 3 + 6 * Math.sqrt(row.timing.share / largest), mouseenter: tell, click: tell}, svg("title", {}, text(row)));
      })];
  };
  const bounds = [...new Set(placed.map(row => row.timing.bound))];
  addTo("roofline",
    remark(`The limits are ${figure(roof.gflops)} GFLOP/s and ${figure(roof.gb_per_s)} GB/s. A larger dot takes more time. Bound by `,
      bounds.map(bound => html("span", {class: bound}, ` \u25cf ${bound}`)), ".",
      placed.some(row => row.timing.roofline_share > 1) &&
        " A layer lies above the line if its kernel saves arithmetic, as Winograd's does, or its data stays in a cache."),
    chart("Roofline", 360, draw), caption);
}

function drawCurve(item, width) {
  const passed = item.points.filter(point => point.time_us > 0);
  const times = [...passed.map(point => point.time_us), item.default_time_us].filter(Boolean);
  if (!passed.length) return label(width / 2, 70, "middle", "No trial passed");
  const y = logScale(least(times) / 1.2, most(times) * 1.2, 128, 12);
  const x = position => 62 + (width - 70) * (position + 0.5) / item.points.length;
  let best = Infinity;
  const curve = item.points.flatMap((point, i) => {
    const before = best;
    best = Math.min(best, point.time_us || Infinity);
    return [before, best].filter(Number.isFinite).flatMap(level => [x(i), y(level)]);
  });
  return [
    levels(y, 58, width, time),
    item.default_time_us && line("dashed", 58, y(item.default_time_us), width, y(item.default_time_us)),
    item.points.map((point, i) => point.time_us > 0
      ? svg("circle", {class: "point trial", cx: x(i), cy: y(point.time_us), r: 2.2}, svg("title", {}, time(point.time_us)))
      : svg("text", {x: x(i), y: 9, "text-anchor": "middle"}, "\u00d7", svg("title", {}, point.status))),
    svg("polyline", {class: "curve", points: curve.join(" ")}),
    label(58, 144, "start", "trial 1"), label(width, 144, "end", item.points.length)];
}

function tuningCard(item) {
  const gain = item.speed_up && `, against the default's ${time(item.default_time_us)}: ${figure(item.speed_up)}\u00d7` +
    (item.is_clear ? "" : ", within the noise");
  const failures = item.failures.map(failure => html("li", {}, `${failure.status}: ${failure.kernel} ${failure.config ?? ""}: `,
    failure.reason, failure.log && html("pre", {}, failure.log)));
  return html("div", {class: "card"},
    html("h3", {}, item.name, html("span", {class: "muted"}, item.count > 1 && ` and ${item.count - 1} more`)),
    html("p", {}, item.kernel ? [html("code", {}, item.kernel), " takes ", time(item.time_us), gain] : "Nothing passed"),
    chart("Trials", 148, width => drawCurve(item, width)),
    remark(item.at && `Tuned on ${item.at.slice(0, 10)}`),
    failures.length > 0 && html("details", {}, html("summary", {}, count(failures.length, "failure")), html("ul", {}, failures)));
}

function showTuning() {
  const items = report.tuning?.layers ?? [];
  addTo("tuning", items.length
    ? [remark("Each dot is a trial and \u00d7 a failed one. The line is the best so far, and the dashes are the default."),
       html("div", {class: "cards"}, items.map(tuningCard))]
    : remark("The journal has no trials of these layers on this device. ", html("code", {}, "tune all"), " makes some."));
}
