/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Divides `box` by `weights`, into rows that keep each part near to a square. Weights are positive,
 * and do best with the largest first.
 * @param {number[]} weights @param {Box} box @returns {Box[]}
 */
export function squarify(weights, { x, y, width, height }) {
  const scale = width * height / weights.reduce((sum, weight) => sum + weight, 0);
  const areas = weights.map((weight) => weight * scale);
  const boxes = [];
  for (let first = 0, end = 0; first < areas.length; first = end) {
    const side = Math.min(width, height);
    let sum = 0;
    for (let worst = Infinity; end < areas.length; sum += areas[end++]) {
      const row = areas.slice(first, end + 1);
      const square = ((sum + areas[end]) / side) ** 2;
      const ratio = Math.max(Math.max(...row) / square, square / Math.min(...row));
      if (ratio > worst) break;
      worst = ratio;
    }
    const depth = sum / side;
    const upright = width >= height;
    let along = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / depth;
      boxes.push(upright ? { x, y: y + along, width: depth, height: length }
        : { x: x + along, y, width: length, height: depth });
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}
