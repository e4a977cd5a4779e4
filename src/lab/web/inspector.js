// The inspector's part of a training report: one parameter's history, in front of the others'.
/* global COLOURS, element, extent, Frame, shape */
/* exported inspectorSection */
"use strict";

/**
 * @typedef {{quantity: string, zeros: number, bins: [number, number][]}} Histogram
 * @typedef {{step: number, parameter: string, gradientNorm: number, updateRatio: number,
 *            p: number, rho: number, histograms: Histogram[]}} LayerRecord
 * @typedef {{binsPerDecade: number, records: LayerRecord[]}} Inspection
 * @typedef {{title: string, draw: (holder: HTMLElement) => void}} Panel
 */

const INSPECTOR_KEY = "Blue is the chosen parameter, and grey the others. The effective rate is " +
  "the size of an element's step over that of its gradient. In the histograms, each column is " +
  "one step, and a darker cell holds more of the elements.";

/** @param {LayerRecord[]} records */
function stepAxis(records) {
  return { label: "step", whole: true, ...extent([0, ...records.map(({ step }) => step)]) };
}

/**
 * @param {string} title
 * @param {"gradientNorm" | "updateRatio" | "p" | "rho"} key
 * @param {LayerRecord[][]} layers the last is drawn in front
 * @param {string} label
 * @param {boolean} log
 * @returns {Panel}
 */
function curvesPanel(title, key, layers, label, log) {
  const draw = (/** @type {HTMLElement} */ holder) => {
    const values = layers.flat().map((record) => record[key]);
    const vertical = { label, ...extent(values, log, 0.05) };
    const frame = new Frame(holder, stepAxis(layers.flat()), vertical);
    frame.inside.append(...layers.map((records, i) => frame.curve(
      records.map((record) => [record.step, record[key]]),
      i + 1 < layers.length
        ? { stroke: "#b9c0c9", "stroke-width": 1.25 }
        : { stroke: COLOURS[0], "stroke-width": 3 })));
  };
  return { title, draw };
}

/**
 * One quantity's histograms over time, as a heat map.
 * @param {LayerRecord[]} records
 * @param {number} which
 * @param {number} binsPerDecade
 * @returns {Panel}
 */
function histogramPanel(records, which, binsPerDecade) {
  const histograms = records.map((record) => record.histograms[which]);
  const edge = (/** @type {number} */ bin) => 10 ** (bin / binsPerDecade);
  const total = (/** @type {Histogram} */ { zeros, bins }) =>
    bins.reduce((sum, [, count]) => sum + count, zeros);
  const name = which === 0 ? "effective rate" : histograms[0].quantity;

  const draw = (/** @type {HTMLElement} */ holder) => {
    const edges = histograms.flatMap(({ bins }) => bins.flatMap(([at]) => [at, at + 1])).map(edge);
    const sizes = { label: `size of ${name}`, ...extent(edges, true) };
    const frame = new Frame(holder, stepAxis(records), sizes);
    histograms.forEach((histogram, i) => {
      const x = frame.x(i > 0 ? records[i - 1].step : 0);
      frame.inside.append(...histogram.bins.map(([bin, count]) => shape("rect", {
        x,
        y: frame.y(edge(bin + 1)),
        width: frame.x(records[i].step) - x,
        height: frame.y(edge(bin)) - frame.y(edge(bin + 1)),
        fill: COLOURS[0],
        "fill-opacity": Math.min(1, 1.4 * Math.sqrt(count / total(histogram))),
        "shape-rendering": "crispEdges",
      })));
    });
  };
  const last = histograms[histograms.length - 1];
  const zeros = Math.round(100 * last.zeros / total(last));
  const title = which === 0 ? "Effective rate" : `State ${name}`;
  return { title: zeros > 0 ? `${title} (${zeros}% are 0 at the end)` : title, draw };
}

/**
 * @param {LayerRecord[][]} layers
 * @param {LayerRecord[]} chosen
 * @param {number} binsPerDecade
 */
function inspectorPanels(layers, chosen, binsPerDecade) {
  const ordered = [...layers.filter((layer) => layer !== chosen), chosen];
  const lpPanels = Number.isFinite(chosen[0].p)
    ? [curvesPanel("The norm p", "p", [chosen], "p", false),
      curvesPanel("The exponent rho", "rho", [chosen], "rho", false)]
    : [];
  return [
    curvesPanel("Gradient norm", "gradientNorm", ordered, "l2 norm", true),
    curvesPanel("Update-to-weight ratio", "updateRatio", ordered, "ratio of l2 norms", true),
    ...chosen[0].histograms.map((_, i) => histogramPanel(chosen, i, binsPerDecade)),
    ...lpPanels,
  ];
}

/** @param {Inspection} inspection */
function inspectorSection({ records, binsPerDecade }) {
  const names = [...new Set(records.map((record) => record.parameter))];
  const layers = names.map((name) => records.filter((record) => record.parameter === name));
  const choice = document.createElement("select");
  choice.append(...names.map((name) => new Option(name)));
  const grid = element("div", [], "panels");

  const show = () => {
    const panels = inspectorPanels(layers, layers[choice.selectedIndex], binsPerDecade);
    const holders = panels.map(() => element("div", [], "canvas"));
    grid.replaceChildren(
      ...panels.map(({ title }, i) => element("div", [element("h3", [title]), holders[i]])));
    panels.forEach((panel, i) => panel.draw(holders[i]));
  };
  choice.addEventListener("change", show);
  window.addEventListener("resize", show);
  window.addEventListener("load", show); // a frame measures its holder, which must be on the page
  return [element("h2", ["Inside the optimizer"]), element("p", [INSPECTOR_KEY]),
    element("label", ["Parameter ", choice]), grid];
}
