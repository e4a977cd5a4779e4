// A function's heights as shading and contour lines.
/* global shape, shortNumber */
/* exported Landscape */
"use strict";

/**
 * `heights` has `side` rows of `side` values, from the corner `low` to the corner `high`.
 * @typedef {{low: number[], high: number[], side: number, heights: number[],
 *            minima: number[][]}} Terrain
 */

const CONTOUR_COUNT = 16;
const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];
const SHADES = { low: [203, 216, 228], high: [255, 255, 255], undefined: [240, 226, 214] };
const LABEL_ROOM = 48; // pixels

/**
 * Round heights that share out the map's area, with more of them in the low ground.
 * @param {number[]} heights
 */
function contourLevels(heights) {
  const sorted = Float64Array.from(heights.filter(Number.isFinite)).sort();
  const levels = Array.from({ length: sorted.length > 0 ? CONTOUR_COUNT : 0 }, (_, i) => {
    const share = ((i + 0.7) / CONTOUR_COUNT) ** 2;
    const height = sorted[Math.floor(share * sorted.length)];
    const unit = 10 ** Math.floor(Math.log10(height - sorted[0]) - 1); // two digits of the climb
    return unit * Math.round(height / unit);
  });
  return [...new Set(levels.filter(Number.isFinite))];
}

/**
 * Where a level crosses the edges of one cell of the grid: at none, two or four points.
 * @param {number[]} values the heights at its corners
 * @param {number} level
 * @param {number[]} origin its column and row
 */
function crossings(values, level, origin) {
  return CORNERS.flatMap((corner, from) => {
    const to = (from + 1) % CORNERS.length;
    const part = (level - values[from]) / (values[to] - values[from]);
    return (values[from] < level) === (values[to] < level)
      ? []
      : [corner.map((at, axis) => origin[axis] + at + part * (CORNERS[to][axis] - at))];
  });
}

/**
 * Marching squares: for each level, the pieces of its contour, as pairs of points counted in cells.
 * @param {Terrain} terrain
 * @param {number[]} levels
 */
function contourPieces({ side, heights }, levels) {
  /** @type {number[][][][]} */
  const pieces = levels.map(() => []);
  for (let row = 0; row + 1 < side; ++row) {
    for (let column = 0; column + 1 < side; ++column) {
      const values = CORNERS.map(([dx, dy]) => heights[(row + dy) * side + column + dx]);
      const [lowest, highest] = [Math.min(...values), Math.max(...values)];
      levels.forEach((level, i) => {
        if (lowest < level && level <= highest && values.every(Number.isFinite)) {
          const points = crossings(values, level, [column, row]);
          pieces[i].push(...[points.slice(0, 2), points.slice(2)].filter((pair) => pair.length));
        }
      });
    }
  }
  return pieces;
}

/**
 * A picture with a pixel for each height, shaded by how many levels lie below it.
 * @param {Terrain} terrain
 * @param {number[]} levels
 */
function shading({ side, heights }, levels) {
  const pixels = new ImageData(side, side);
  heights.forEach((height, i) => {
    const part = levels.filter((level) => level <= height).length / (levels.length || 1);
    const colour = Number.isFinite(height)
      ? SHADES.low.map((low, channel) => low + part * (SHADES.high[channel] - low))
      : SHADES.undefined;
    pixels.data.set([...colour, 255], 4 * ((side - 1 - Math.floor(i / side)) * side + i % side));
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")).putImageData(pixels, 0, 0);
  return canvas.toDataURL();
}

class Landscape {
  /** @param {Terrain} terrain */
  constructor(terrain) {
    this.cells = terrain.side - 1;
    this.levels = contourLevels(terrain.heights);
    this.contours = contourPieces(terrain, this.levels);
    this.picture = shading(terrain, this.levels);
  }

  /** @param {Frame} frame one whose axes span the terrain */
  draw({ inside, width, height }) {
    const pixel = (/** @type {number[]} */ [column, row]) =>
      [width * column / this.cells, height * (1 - row / this.cells)];
    const d = this.contours.flat().map(([a, b]) => `M${pixel(a)}L${pixel(b)}`).join("");
    inside.append(
      shape("image", { href: this.picture, width, height, preserveAspectRatio: "none" }),
      shape("path", { class: "contour", d }));

    // Each level's label goes where its line is first clear of the edges and of other labels.
    /** @type {number[][]} */
    const taken = [];
    const isClear = (/** @type {number[]} */ [x, y]) =>
      Math.min(x, y, width - x, height - y) > LABEL_ROOM / 2 &&
      taken.every((other) => Math.hypot(other[0] - x, other[1] - y) > LABEL_ROOM);
    this.contours.forEach((pieces, i) => {
      const place = pieces.map(([a]) => pixel(a)).find(isClear);
      if (place) {
        taken.push(place);
        inside.append(shape("text", { class: "level halo", x: place[0], y: place[1] + 4 },
          [shortNumber(this.levels[i], 6)]));
      }
    });
  }
}
