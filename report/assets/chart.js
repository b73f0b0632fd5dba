"use strict";

const COLOURS = ["#1f66b3", "#d9582b", "#2a9466", "#8a55b5", "#b8900a", "#1ba3b8", "#c9528f", "#667085"];

// Strings among the children become text nodes, so users' text is never parsed as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = text => text && html("p", {class: "note"}, text);
const swatch = colour => html("span", {class: "swatch", style: `background:${colour}`});
const shorten = (text, length) => [...text].length > length ? [...text].slice(0, length - 1).join("") + "…" : text;

function format(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  const text = size === 0 || size >= 1e-3 && size < 1e6 ? String(rounded) : rounded.toExponential();
  return text.replace("e+", "e").replace(/^-/, "−");
}

// A scale has at(value), a share of its length, and ticks at such shares.
function linearScale(low, high, whole = false) {
  if (!(low < high)) [low, high] = whole ? [Math.max(low - 1, 0), high + 1] : low ? [Math.min(low, 0), Math.max(low, 0)] : [-1, 1];
  const half = high / 2 - low / 2 || Number.MIN_VALUE; // halves keep the widest range finite
  const at = value => (value / 2 - low / 2) / half;
  const power = 10 ** Math.floor(Math.log10(half / 2.5));
  const step = Math.max([1, 2, 5, 10].find(m => m * power >= half / 2.5) * power, whole ? 1 : 0);
  const first = Math.ceil(low / step - 1e-9), digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(first) + 6)) + 1, 2), 17);
  const values = [0, 1, 2, 3, 4, 5].map(i => (first + i) * step).filter(value => at(value) <= 1 + 1e-9);
  return {at, ticks: [...new Set(values)].map(value => ({At: at(value), Text: format(value, digits)}))};
}

// A logarithmic scale is used only where it helps: over more than a factor of 30, or for bins that need it.
function logScale(low, high) {
  const from = Math.log10(low), to = Math.log10(high), at = value => (Math.log10(value) - from) / (to - from || 1);
  const step = Math.max(Math.ceil((to - from) / 6), 1), ticks = [];
  for (let power = Math.ceil(from / step - 1e-6) * step; power <= to + 1e-6; power += step) {
    ticks.push({At: (power - from) / (to - from || 1), Text: format(Number(`1e${power}`))});
  }
  return {at, ticks};
}

function scaleFor(spec, values, margin, bins = false) {
  const known = values.filter(value => value !== null);
  const low = known.length ? Math.min(...known) : 0, high = known.length ? Math.max(...known) : 0;
  const scale = spec.Log && low > 0 && (bins || high > 30 * low) ? logScale(low, high) : linearScale(low, high, spec.Whole);
  if (spec.Names) {
    const step = Math.ceil(spec.Names.length * (Math.max(...spec.Names.map(name => name.length)) + 2) / 48);
    scale.ticks = spec.Names.map((name, i) => ({At: scale.at(i), Text: shorten(name, 24)})).filter((_, i) => i % step === 0);
  }
  const inset = share => margin + share * (1 - 2 * margin);
  return {at: value => inset(scale.at(value)), ticks: scale.ticks.map(tick => ({...tick, At: inset(tick.At)}))};
}

// leftMargin returns the room that a vertical axis needs.
const leftMargin = ticks => 28 + 7 * Math.max(2, ...ticks.map(tick => [...tick.Text].length));

function ticksBelow(box, ticks) {
  const y = box.top + box.height, width = 7 * Math.max(...ticks.map(tick => [...tick.Text].length)) + 6;
  const step = ticks.length > 1 ? Math.ceil(width / ((ticks[1].At - ticks[0].At) * box.width)) : 1;
  return ticks.filter((_, i) => i % step === 0).flatMap(tick => {
    const x = box.left + tick.At * box.width, overhang = x + 3.5 * tick.Text.length > box.left + box.width + 14;
    return [
      svg("line", {class: "edge", x1: x, x2: x, y1: y, y2: y + 4}),
      svg("text", {x: overhang ? x + 12 : x, y: y + 17, "text-anchor": overhang ? "end" : "middle"}, tick.Text),
    ];
  });
}

// axes draws a box's frame, ticks and names. The ticks of y count from the top.
function axes(box, x, y) {
  const middle = box.top + box.height / 2;
  return svg("g", {},
    svg("rect", {class: "edge", x: box.left, y: box.top, width: box.width, height: box.height}),
    ticksBelow(box, x.Ticks),
    y.Ticks.map(tick => {
      const at = box.top + tick.At * box.height;
      return [
        svg("line", {class: "edge", x1: box.left - 4, x2: box.left, y1: at, y2: at}),
        svg("text", {x: box.left - 7, y: at + 4, "text-anchor": "end"}, tick.Text),
      ];
    }),
    svg("text", {x: box.left + box.width / 2, y: box.top + box.height + 33, "text-anchor": "middle"}, shorten(x.Name, 36)),
    svg("text", {transform: `translate(12 ${middle}) rotate(-90)`, "text-anchor": "middle"}, shorten(y.Name, 28)));
}

function drawLine(series, colour, x, y, names) {
  const {X, Y} = series, known = i => typeof Y[i] === "number";
  const path = X.map((_, i) => known(i) ? `${known(i - 1) ? "L" : "M"}${x(X[i])} ${y(Y[i])}` : "").join("");
  const dots = X.map((_, i) => known(i) && (X.length <= 70 || !known(i - 1) && !known(i + 1)) &&
    svg("circle", {cx: x(X[i]), cy: y(Y[i]), r: X.length === 1 ? 5 : 2.3, fill: colour},
      svg("title", {}, `${names?.[X[i]] ?? X[i]}: ${format(Y[i])}`)));
  return svg("g", {}, svg("path", {d: path, fill: "none", stroke: colour, "stroke-width": 1.4, "stroke-linejoin": "round"}), dots);
}

function drawBars({X, Y}, colour, x, y, below) {
  return svg("g", {fill: colour}, Y.map((count, i) => {
    const base = below(i), height = Math.max(y(base) - y(base + count), 1.5); // a rare outlier must still show
    return count > 0 && svg("rect", {x: x(X[i]), y: y(base) - height, width: Math.max(x(X[i + 1]) - x(X[i]) - 0.5, 0.5), height},
      svg("title", {}, `${format(X[i], 2)} to ${format(X[i + 1], 2)}: ${count}`));
  }));
}

// plot draws the shown series of a chart. The vertical scale also covers chart.Cover.
function plot(chart, shown, width) {
  const bars = chart.Series[0].Bars, height = 236;
  const stacked = (i, end = shown.length) => shown.slice(0, end).reduce((sum, series) => sum + series.Y[i], 0);
  const heights = bars ? [0, ...chart.Series[0].Y.map((_, i) => 1.05 * stacked(i))] : shown.flatMap(series => series.Y);
  const xScale = scaleFor(chart.X, chart.Series.flatMap(series => series.X), 0.03, bars);
  const yScale = scaleFor(chart.Y, heights.concat(chart.Cover ?? []), bars ? 0 : 0.05);
  const left = leftMargin(yScale.ticks), box = {left, top: 6, width: width - left - 14, height: height - 46};
  const x = value => box.left + xScale.at(value) * box.width, y = value => box.top + (1 - yScale.at(value)) * box.height;
  const yTicks = yScale.ticks.map(tick => ({...tick, At: 1 - tick.At}));
  return svg("svg", {viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${chart.Y.Name} against ${chart.X.Name}`},
    yTicks.map(tick => box.top + tick.At * box.height).map(at => svg("line", {class: "rule", x1: left, x2: left + box.width, y1: at, y2: at})),
    shown.map((series, k) => {
      const colour = COLOURS[chart.Series.indexOf(series)];
      return bars ? drawBars(series, colour, x, y, i => stacked(i, k)) : drawLine(series, colour, x, y, chart.X.Names);
    }),
    axes(box, {Name: chart.X.Name, Ticks: xScale.ticks}, {Name: chart.Y.Name, Ticks: yTicks}));
}

// figure returns a chart with its title, its note and a legend that shows and hides each series.
function figure(chart, width = 380) {
  const all = chart.Series ?? [], shown = new Set(all.slice(0, 3)), holder = html("div");
  const draw = () => all.length && holder.replaceChildren(plot(chart, all.filter(series => shown.has(series)), width));
  const legend = all.map((series, k) => series.Name && html("button", {
    "aria-pressed": shown.has(series),
    onclick() {
      if (!shown.delete(series)) shown.add(series);
      this.setAttribute("aria-pressed", shown.has(series));
      draw();
    },
  }, swatch(COLOURS[k]), series.Name));
  draw();
  return html("figure", {}, chart.Title && html("figcaption", {}, chart.Title), holder, html("div", {class: "legend"}, legend), note(chart.Note));
}

let gradients = 0;

// heatmap returns an image with its axes, and a colour bar from low to high.
function heatmap(title, view, url, bar, low, high) {
  const width = 380, left = leftMargin(view.Rows.Ticks), id = `gradient${gradients++}`;
  const height = Math.min((width - left - 14) / view.Aspect, 360), box = {left, top: 6, width: height * view.Aspect, height};
  const strip = {...box, top: height + 50, height: 10};
  return html("figure", {}, html("figcaption", {}, title),
    svg("svg", {viewBox: `0 0 ${width} ${height + 82}`, role: "img", "aria-label": title},
      svg("image", {href: url, x: left, y: box.top, width: box.width, height, preserveAspectRatio: "none"}),
      axes(box, view.Columns, view.Rows),
      svg("linearGradient", {id}, bar.Colours.map((colour, i) => svg("stop", {offset: i / (bar.Colours.length - 1), "stop-color": colour}))),
      svg("rect", {x: left, y: strip.top, width: strip.width, height: strip.height, fill: `url(#${id})`, stroke: "#9aa3b2"}),
      ticksBelow(strip, linearScale(low, high).ticks)));
}
