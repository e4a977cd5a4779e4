// Axes and curves as SVG, for the pictures that a chart library does not draw.
/* exported Frame, extent, shortNumber, shape */
"use strict";

/**
 * @typedef {{label: string, low: number, high: number, log?: boolean, whole?: boolean}} Axis
 * @typedef {Record<string, string | number>} Attributes
 */

const MARGIN = { left: 72, right: 22, top: 10, bottom: 44 };
const TICK_SPACING = { x: 80, y: 48 };
const FARTHEST_PIXEL = 1e5; // browsers drop lines that reach much further

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, children = []) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

/** @param {number} value */
function shortNumber(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

/**
 * The ends of an axis that holds all the values. A logarithmic one ends on powers of ten.
 * @param {number[]} values
 * @param {number} margin left at each end of a linear axis, as a share of its length
 */
function extent(values, log = false, margin = 0) {
  const usable = values.filter((value) => Number.isFinite(value) && (!log || value > 0));
  const low = usable.reduce((a, b) => Math.min(a, b), usable[0] || 0);
  const high = usable.reduce((a, b) => Math.max(a, b), low);
  if (!log) {
    const room = margin * (high - low) || (high > low ? 0 : Math.max(1, Math.abs(low)));
    return { low: low - room, high: high + room };
  }
  const first = Math.floor(Math.log10(low || 1));
  return { low: 10 ** first, high: 10 ** Math.max(Math.ceil(Math.log10(high)), first + 1), log };
}

/**
 * About `count` round values along an axis.
 * @param {Axis} axis
 * @param {number} count
 */
function ticks(axis, count) {
  const [low, high] = [axis.low, axis.high].map((end) => (axis.log ? Math.log10(end) : end));
  const wanted = Math.max((high - low) / Math.max(count, 2), axis.log || axis.whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= 0.8 * wanted) || 10);
  const first = Math.ceil(low / gap - 1e-9);
  return Array.from({ length: Math.floor(high / gap + 1e-9) - first + 1 },
    (_, i) => (axis.log ? 10 ** ((first + i) * gap) : (first + i) * gap));
}

/**
 * How far along an axis a value lies: 0 at the low end, and 1 at the high end.
 * @param {Axis} axis
 * @param {number} value
 */
function along(axis, value) {
  return axis.log
    ? Math.log(Math.max(value, Number.MIN_VALUE) / axis.low) / Math.log(axis.high / axis.low)
    : (value - axis.low) / (axis.high - axis.low);
}

/** Labelled axes that fill an element of the page. What is drawn is cut off at their edges. */
class Frame {
  /**
   * @param {HTMLElement} holder
   * @param {Axis} xAxis
   * @param {Axis} yAxis
   */
  constructor(holder, xAxis, yAxis) {
    this.xAxis = xAxis;
    this.yAxis = yAxis;
    holder.replaceChildren();
    this.width = Math.max(holder.clientWidth - MARGIN.left - MARGIN.right, 1);
    this.height = Math.max(holder.clientHeight - MARGIN.top - MARGIN.bottom, 1);
    const size = { width: this.width, height: this.height };
    this.inside = shape("svg", size);
    this.above = shape("g", {}); // not cut off
    const all = shape("g", { transform: `translate(${MARGIN.left} ${MARGIN.top})` },
      [...this.axes(), this.inside, shape("rect", { class: "border", ...size }), this.above]);
    const label = `${yAxis.label} against ${xAxis.label}`;
    holder.append(shape("svg",
      { class: "frame", height: holder.clientHeight, role: "img", "aria-label": label }, [all]));
  }

  /** @param {number} value */
  x(value) {
    return this.width * along(this.xAxis, value);
  }

  /** @param {number} value */
  y(value) {
    return this.height * (1 - along(this.yAxis, value));
  }

  axes() {
    const { width, height, xAxis, yAxis } = this;
    const text = (/** @type {string} */ words, /** @type {Attributes} */ place) =>
      shape("text", { "text-anchor": "middle", ...place }, [words]);
    return [
      ...ticks(xAxis, width / TICK_SPACING.x).flatMap((value) => [
        shape("path", { class: "grid", d: `M${this.x(value)} 0v${height + 4}` }),
        text(shortNumber(value, 6), { x: this.x(value), y: height + 19 })]),
      ...ticks(yAxis, height / TICK_SPACING.y).flatMap((value) => [
        shape("path", { class: "grid", d: `M-4 ${this.y(value)}h${width + 4}` }),
        text(shortNumber(value, 6), { x: -7, y: this.y(value) + 5, "text-anchor": "end" })]),
      text(xAxis.label, { x: width / 2, y: height + 38 }),
      text(yAxis.label, { transform: `translate(-58 ${height / 2}) rotate(-90)` }),
    ];
  }

  /**
   * A line through points in the axes' units. Those that are not numbers are left out.
   * @param {number[][]} points
   * @param {Attributes} look
   */
  curve(points, look) {
    const pixels = points.filter((point) => point.every(Number.isFinite)).map(([x, y]) =>
      [this.x(x), this.y(y)].map((at) => Math.max(-1e300, Math.min(at, 1e300))));
    const excessOf = (/** @type {number[]} */ pixel) =>
      Math.max(1, ...pixel.map((at) => Math.abs(at) / FARTHEST_PIXEL));
    const moves = pixels.map((pixel, i) => {
      // A far point is pulled in along the line that leads to it. No line joins two of them.
      const excess = excessOf(pixel);
      const joined = i > 0 && (excess === 1 || excessOf(pixels[i - 1]) === 1);
      const from = joined && excess > 1 ? pixels[i - 1] : [0, 0];
      const drawn = pixel.map((at, axis) => from[axis] + (at - from[axis]) / excess);
      return (joined ? "L" : "M") + drawn.map((at) => at.toFixed(1)).join(" ");
    });
    const d = moves.length > 0 ? `${moves.join("")}h0` : ""; // h0 shows a lone point
    return shape("path", { class: "curve", d, ...look });
  }
}
