// The geometry of boxes, points and outlines. A shape has a `box`, and an outline also a `polygon`.
export const isPoint = ({ box }) => box[0] === box[2] && box[1] === box[3];
export const middle = ({ box }) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
export const corners = ({ box: [x0, y0, x1, y1], polygon }) => polygon ?? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

// These take bare boxes.
export const holds = ([x0, y0, x1, y1], [x, y]) => x0 <= x && x < x1 && y0 <= y && y < y1;
export const meet = (a, b, margin = 0) => a[0] - margin < b[2] && b[0] < a[2] + margin && a[1] - margin < b[3] && b[1] < a[3] + margin;
export const overlap = (a, b) => a.map((edge, index) => (index < 2 ? Math.max : Math.min)(edge, b[index]));

export function through(points, outlined) {
  const xs = points.map(([x]) => x), ys = points.map(([, y]) => y);
  return { box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], polygon: outlined ? points : null };
}

export const moved = (shape, dx, dy) => through(corners(shape).map(([x, y]) => [x + dx, y + dy]), shape.polygon);

export function nearestCorner(shape, [x, y]) {
  const distances = corners(shape).map((corner) => Math.hypot(corner[0] - x, corner[1] - y));
  return distances.indexOf(Math.min(...distances));
}

export function withCorner(shape, index, point) {
  const all = corners(shape);
  return shape.polygon ? through(all.with(index, point), true) : through([all[(index + 2) % 4], point], false);
}
