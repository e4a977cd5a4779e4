// The two pictures of a race: paths on the map, and losses over time.
/* global COLOURS, extent, Frame, shape */
/* exported mapPlot, lossPlot, swatch */
"use strict";

/**
 * What to draw of one rule: its place in the race, which decides its look, and its run.
 * @typedef {{look: number, run: Run, reached: Waypoint[], ended: boolean}} Lane
 */

// Outlines around (0, 0), so that colour is never the only thing that tells two rules apart.
const HEADS = [
  "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0", "M-5.5-5.5h11v11h-11z", "M0-7.5l7 13h-14z",
  "M0-8l7 8l-7 8l-7-8z", "M0 7.5l7-13h-14z",
];
const LOSS_DECADES = { below: 12, above: 1 }; // from the loss at the start

/** @param {number} look */
function lineLook(look) {
  const dashes = look < COLOURS.length ? "none" : "7 6";
  const stroke = COLOURS[look % COLOURS.length];
  return { stroke, "stroke-width": 2.25, "stroke-dasharray": dashes };
}

/**
 * @param {number} look
 * @param {number} x
 * @param {number} y
 */
function headMark(look, x, y, hollow = false) {
  const colour = COLOURS[look % COLOURS.length];
  return shape("path", {
    d: HEADS[look % HEADS.length],
    transform: `translate(${x} ${y})`,
    fill: hollow ? "#fff" : colour,
    stroke: hollow ? colour : "#fff",
    "stroke-width": hollow ? 2 : 1,
  });
}

/** @param {number} look */
function swatch(look) {
  return shape("svg", { width: 30, height: 18 },
    [shape("path", { d: "M0 9h30", ...lineLook(look) }), headMark(look, 15, 9)]);
}

/**
 * @param {Frame} frame
 * @param {string} sign
 * @param {number[]} point
 */
function landmark(frame, sign, [x, y]) {
  return shape("text", { class: "sign halo", x: frame.x(x), y: frame.y(y) }, [sign]);
}

/** A frame with a line for each rule, and a mark at its head that stays within the frame. */
class LanePlot {
  /**
   * @param {Frame} frame
   * @param {(waypoint: Waypoint) => number[]} pointOf
   */
  constructor(frame, pointOf) {
    this.frame = frame;
    this.pointOf = pointOf;
    this.layer = shape("g", { class: "lanes" });
    frame.inside.append(this.layer);
  }

  /**
   * @param {Lane[]} lanes
   * @param {number} [singled] the look of a lane that is to stand out from the others
   */
  draw(lanes, singled) {
    const { frame } = this;
    this.layer.replaceChildren();
    frame.above.replaceChildren();
    for (const { look, run, reached, ended } of lanes) {
      const points = reached.map(this.pointOf).filter((point) => point.every(Number.isFinite));
      // A diverging run swings across the whole frame, and would hide the others.
      const faint = singled === undefined ? run.diverged : look !== singled;
      this.layer.append(frame.curve(points, { ...lineLook(look), opacity: faint ? 0.25 : 1 }));

      const last = points[points.length - 1];
      const [trueX, trueY] = [frame.x(last[0]), frame.y(last[1])];
      const x = Math.max(0, Math.min(trueX, frame.width));
      const y = Math.max(0, Math.min(trueY, frame.height));
      frame.above.append(ended
        ? shape("text", { class: "sign halo", x, y, fill: lineLook(look).stroke }, ["✕"])
        : headMark(look, x, y, x !== trueX || y !== trueY));
    }
  }
}

/**
 * @param {HTMLElement} holder
 * @param {Landscape} landscape
 * @param {RaceData} race
 */
function mapPlot(holder, landscape, { terrain, racers }) {
  const [xAxis, yAxis] = ["x", "y"].map((label, i) =>
    ({ label, low: terrain.low[i], high: terrain.high[i] }));
  const frame = new Frame(holder, xAxis, yAxis);
  landscape.draw(frame);
  const plot = new LanePlot(frame, ([, x, y]) => [x, y]);
  const [, x, y] = racers[0].runs[0].path[0];
  frame.inside.append(
    ...terrain.minima.map((point) => landmark(frame, "★", point)),
    shape("circle", { cx: frame.x(x), cy: frame.y(y), r: 4 }),
    shape("text", { class: "halo", x: Math.max(frame.x(x) - 40, 2), y: frame.y(y) - 8 },
      ["start"]));
  return plot;
}

/**
 * Logarithmic unless a loss is negative. What a diverging run reaches has no say in it.
 * @param {number} first the loss at the start
 * @param {Run[]} runs
 * @returns {Axis}
 */
function lossAxis(first, runs) {
  const losses = runs.flatMap((run) => (run.diverged ? [] : run.path.map((at) => at[3])));
  if (first > 0 && losses.every((loss) => loss >= 0)) {
    const [floor, ceiling] = [first / 10 ** LOSS_DECADES.below, first * 10 ** LOSS_DECADES.above];
    const shown = losses.map((loss) => Math.max(floor, Math.min(loss, ceiling)));
    return { label: "loss (log scale)", ...extent([first, ...shown], true) };
  }
  return { label: "loss", ...extent([first, ...losses.filter((at) => at < first)], false, 0.1) };
}

/**
 * @param {HTMLElement} holder
 * @param {RaceData} race
 * @param {Run[]} runs those on show, which decide the axis
 */
function lossPlot(holder, { steps, racers }, runs) {
  const frame = new Frame(holder, { label: "step", low: 0, high: steps, whole: true },
    lossAxis(racers[0].runs[0].path[0][3], runs));
  return new LanePlot(frame, ([step, , , loss]) => [step, loss]);
}
