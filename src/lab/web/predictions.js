// The sections that show what a model makes of the test samples.
/* global COLOURS, element */
/* exported MARKS, PREDICTION_BUILDERS */
"use strict";

/**
 * @typedef {{width: number, bytes: number[]}} Picture
 * @typedef {{label: string, min: number, max: number, values: number[]}} FeatureAxis
 */

const MARKS = ["circle", "rect", "triangle", "rectRot"];
const DARKEST_CELL = 0.6;

/**
 * @param {string} label
 * @param {{min?: number, max?: number}} range
 */
function valueAxis(label, { min, max }) {
  return { type: "linear", min, max, title: { display: true, text: label },
    ticks: { includeBounds: false } };
}

/**
 * @param {string} heading
 * @param {string} caption
 * @param {{datasets: object[], scales: object, plugins?: object[]}} chart
 */
function scatterSection(heading, caption, { datasets, scales, plugins = [] }) {
  const canvas = document.createElement("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", heading);
  const legend = { position: "bottom", labels: { usePointStyle: true, boxWidth: 8, boxHeight: 8 } };
  const options = { animation: false, maintainAspectRatio: false, scales, plugins: { legend } };
  const config = { type: "scatter", data: { datasets }, options, plugins };
  queueMicrotask(() => new Chart(canvas, config));
  return [element("h2", [heading]), element("p", [caption]), element("div", [canvas], "plot map")];
}

/**
 * @param {number} width
 * @param {string[]} colours of the pixels, row by row
 */
function pixelCanvas(width, colours) {
  const canvas = document.createElement("canvas");
  canvas.width = width;
  canvas.height = colours.length / width;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  colours.forEach((colour, i) => {
    context.fillStyle = colour;
    context.fillRect(i % width, Math.floor(i / width), 1, 1);
  });
  return canvas;
}

/** @param {Picture} picture */
function thumbnail({ width, bytes }) {
  const colours = Array.from({ length: bytes.length / 3 },
    (_, i) => `rgb(${bytes.slice(3 * i, 3 * i + 3).join()})`);
  return element("div", [pixelCanvas(width, colours)], "thumbnail");
}

/** @param {{classes: string[], counts: number[][]}} section */
function confusionSection({ classes, counts }) {
  const rows = counts.map((row, actual) => {
    const total = row.reduce((a, b) => a + b);
    const cells = row.map((count, predicted) => {
      const cell = element("td", [String(count)], count === 0 ? "none" : "");
      const strength = count === 0 ? 0 : DARKEST_CELL * Math.sqrt(count / total);
      const colour = actual === predicted ? "0,114,178" : "213,94,0";
      cell.style.background = `rgba(${colour},${strength})`;
      return cell;
    });
    return element("tr", [element("th", [classes[actual]]), ...cells]);
  });
  const look = classes.length > 5 && classes.some((name) => name.length > 3) ? "upright" : "";
  const heads = classes.map((name) => element("th", [element("span", [name], look)]));
  const table = element("table", [element("tr", [element("th", []), ...heads]), ...rows], "matrix");
  return [element("h2", ["Confusion matrix"]),
    element("p", ["Test samples, with a row for the actual class and a column for the predicted."]),
    element("div", [table], "scrolls")];
}

/** @param {{rows: string[][], pictures: (Picture | null)[]}} section */
function mistakesSection({ rows: [header, ...rows], pictures }) {
  const lines = rows.map((cells, i) => {
    const picture = pictures[i];
    const contents = picture ? [thumbnail(picture), ...cells] : cells;
    return element("tr", contents.map((content) => element("td", [content])));
  });
  const heads = (pictures[0] ? ["", ...header] : header).map((name) => element("th", [name]));
  return [element("h2", ["Worst mistakes"]),
    element("div", [element("table", [element("tr", heads), ...lines])], "scrolls")];
}

/** @param {{classes: string[], axes: FeatureAxis[], labels: number[], grid: number[]}} section */
function boundarySection({ classes, axes: [x, y], labels, grid }) {
  const colourOf = (/** @type {number} */ label) => COLOURS[label % COLOURS.length];
  const regions = pixelCanvas(Math.sqrt(grid.length), grid.map((label) => `${colourOf(label)}40`));
  /** @param {{ctx: CanvasRenderingContext2D, chartArea: DOMRect}} chart */
  const beforeDatasetsDraw = ({ ctx, chartArea: { left, top, width, height } }) =>
    ctx.drawImage(regions, left, top, width, height);
  const datasets = classes.map((name, label) => ({
    label: name,
    data: labels.flatMap((own, i) => (own === label ? [{ x: x.values[i], y: y.values[i] }] : [])),
    backgroundColor: colourOf(label),
    borderColor: colourOf(label),
    pointStyle: MARKS[label % MARKS.length],
    pointRadius: labels.length > 300 ? 2.5 : 4,
  }));
  return scatterSection("Decision boundary",
    "The background is the predicted class. The marks are test samples, by their actual class.", {
      datasets,
      scales: { x: valueAxis(x.label, x), y: valueAxis(y.label, y) },
      plugins: [{ id: "regions", beforeDatasetsDraw }],
    });
}

/** @param {{target: string, actual: number[], predicted: number[]}} section */
function agreementSection({ target, actual, predicted }) {
  const ends = [Math.min(...actual, ...predicted), Math.max(...actual, ...predicted)];
  const datasets = [
    { label: "test samples", data: actual.map((x, i) => ({ x, y: predicted[i] })),
      backgroundColor: `${COLOURS[0]}a0`, pointRadius: 3.5 },
    { label: "a perfect prediction", data: ends.map((x) => ({ x, y: x })), showLine: true,
      borderColor: COLOURS[1], borderWidth: 2, pointStyle: "line", pointRadius: 0 },
  ];
  return scatterSection("Predicted against actual", "The nearer the line, the better.", {
    datasets,
    scales: { x: valueAxis(`actual ${target}`, {}), y: valueAxis(`predicted ${target}`, {}) },
  });
}

/** @type {Record<string, (section: any) => Node[]>} */
const PREDICTION_BUILDERS = {
  confusion: confusionSection,
  mistakes: mistakesSection,
  boundary: boundarySection,
  agreement: agreementSection,
};
