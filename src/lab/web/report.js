// Builds a report's page from its JSON.
/* global COLOURS, element, wrapping, pageData, inspectorSection, MARKS, PREDICTION_BUILDERS */
"use strict";

/**
 * @typedef {{label: string, x: number[], y: (number | null)[]}} Curve
 * @typedef {{title: string, xLabel: string, yLabel: string, curves: Curve[]}} ChartData
 * @typedef {{kind: string, text: string, heading: string, rows: string[][],
 *            charts: ChartData[], inspection: Inspection}} Section
 */

// Marks differ as well as colours, and dashes once the colours run out.
const DASHES = [[], [8, 4], [2, 3]];
const MOST_MARKED_POINTS = 30;
const WIDEST_LINEAR_RATIO = 100;

/**
 * Logarithmic where a linear axis would press most of the values flat against zero.
 * @param {ChartData} chart
 */
function verticalAxis(chart) {
  const values = chart.curves.flatMap((curve) => curve.y).flatMap((y) => (y === null ? [] : [y]));
  const lowest = values.reduce((a, b) => Math.min(a, b), Infinity);
  if (lowest <= 0 || values.every((y) => y <= WIDEST_LINEAR_RATIO * lowest)) {
    return { title: { display: true, text: chart.yLabel } };
  }
  const labelPowersOfTen = (/** @type {number} */ y) =>
    y.toExponential(1).startsWith("1.0e") ? y.toExponential(0) : null;
  return {
    type: "logarithmic",
    title: { display: true, text: `${chart.yLabel} (log scale)` },
    ticks: { callback: labelPowersOfTen },
  };
}

/**
 * @param {Curve} curve
 * @param {number} look
 */
function dataset(curve, look) {
  const colour = COLOURS[look % COLOURS.length];
  return {
    label: curve.label,
    data: curve.x.map((x, i) => ({ x, y: curve.y[i] })),
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 2,
    borderDash: DASHES[Math.floor(look / COLOURS.length) % DASHES.length],
    pointStyle: MARKS[look % MARKS.length],
    pointRadius: curve.x.length <= MOST_MARKED_POINTS ? 4 : 0,
  };
}

/**
 * @param {ChartData} chart
 * @param {string[]} labels all those of the section, which decide each curve's look
 */
function plot(chart, labels) {
  const canvas = document.createElement("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", chart.title);
  const options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", intersect: false },
    plugins: {
      legend: { position: "bottom", labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8 } },
    },
    scales: {
      x: { type: "linear", title: { display: true, text: chart.xLabel }, ticks: { precision: 0 } },
      y: verticalAxis(chart),
    },
  };
  const datasets = chart.curves.map((curve) => dataset(curve, labels.indexOf(curve.label)));
  // Chart.js measures the canvas, so it must be on the page first.
  queueMicrotask(() => new Chart(canvas, { type: "line", data: { datasets }, options }));
  return element("div", [element("h2", [chart.title]), element("div", [canvas], "plot")]);
}

/** @type {Record<string, (section: Section) => Node[]>} */
const BUILDERS = {
  paragraph: ({ text }) => [element("p", [text])],

  facts: ({ heading, rows }) => {
    const items = rows.flatMap(([name, value]) =>
      [element("dt", wrapping(name)), element("dd", wrapping(value))]);
    return [element("h2", [heading]), element("dl", items)];
  },

  table: ({ heading, rows }) => {
    const lines = rows.map((cells, i) =>
      element("tr", cells.map((cell) => element(i === 0 ? "th" : "td", wrapping(cell)))));
    return [element("h2", [heading]), element("div", [element("table", lines)], "scrolls")];
  },

  charts: ({ charts }) => {
    const labels = [...new Set(charts.flatMap((chart) => chart.curves.map((c) => c.label)))];
    return [element("div", charts.map((chart) => plot(chart, labels)), "charts")];
  },

  inspector: ({ inspection }) => inspectorSection(inspection),

  ...PREDICTION_BUILDERS,
};

/** @type {{title: string, sections: Section[]}} */
const report = pageData();
Chart.defaults.font.size = 14;
Chart.defaults.color = "#1c2430";
document.title = report.title;
document.getElementsByTagName("main")[0].append(
  element("h1", [report.title]),
  ...report.sections.flatMap((section) => BUILDERS[section.kind](section)));
