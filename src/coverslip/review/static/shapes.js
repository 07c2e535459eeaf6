// The geometry of boxes, points and outlines. A shape has a `box`, and an outline also a `polygon`.
export const isPoint = ({ box }) => box[0] === box[2] && box[1] === box[3];
export const middle = ({ box }) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
export const corners = ({ box: [x0, y0, x1, y1], polygon }) => polygon ?? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

export function through(points, outlined) {
  const xs = points.map(([x]) => x), ys = points.map(([, y]) => y);
  return { box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], polygon: outlined ? points : null };
}

const mapped = (shape, move) => through(corners(shape).map(move), shape.polygon);
export const moved = (shape, dx, dy) => mapped(shape, ([x, y]) => [x + dx, y + dy]);

export function grown(shape, dx, dy) {
  const { box: [x0, y0, x1, y1] } = shape, factor = (side, more) => side ? Math.max(side + more, 2) / side : 1;
  return mapped(shape, ([x, y]) => [x0 + (x - x0) * factor(x1 - x0, dx), y0 + (y - y0) * factor(y1 - y0, dy)]);
}

export function withCorner(shape, index, point) {
  const all = corners(shape);
  return shape.polygon ? through(all.with(index, point), true) : through([all[(index + 2) % 4], point], false);
}
