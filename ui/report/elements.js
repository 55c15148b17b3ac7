// Every string of the data reaches the page through `fill`, as a text node, and never as markup.
const report = JSON.parse(document.getElementById("data").textContent);
const rows = report.listing.layers;
const SVG = document.getElementById("namespace").namespaceURI;

// Controls, and characters that would reorder the text around them, are spelt out.
function visible(text) {
  return String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  for (const child of children.flat(Infinity))
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(child));
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const addTo = (id, ...children) => fill(document.getElementById(id), {}, children);
const remark = (...children) => html("p", {class: "muted"}, children);
const fields = pairs => html("dl", {}, pairs.filter(([, value]) => value)
  .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

const figure = value => Number(value.toPrecision(3)).toLocaleString("en", {maximumSignificantDigits: 3});
const percent = share => (100 * share).toFixed(1) + "%";
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const sum = (list, value) => list.reduce((total, item) => total + (value(item) || 0), 0);
const most = list => list.reduce((a, b) => Math.max(a, b), -Infinity);
const least = list => list.reduce((a, b) => Math.min(a, b), Infinity);

function time(us) {
  return us < 999.5 ? figure(us) + " \u00b5s" : us < 999.5e3 ? figure(us / 1e3) + " ms" : figure(us / 1e6) + " s";
}

const timeOf = row => row.timing?.time_us ?? row.time_us;
