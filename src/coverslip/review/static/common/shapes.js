// Geometry. A point is [x, y] and a box [left, top, right, bottom]. A shape has a `box`, and an outline also a `polygon`.

export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

export function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

export function width(box) {
  return box[2] - box[0];
}

export function height(box) {
  return box[3] - box[1];
}

export function area(box) {
  return Math.max(width(box), 0) * Math.max(height(box), 0);
}

export function center(box) {
  return [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
}

export function contains(box, [x, y]) {
  return box[0] <= x && x < box[2] && box[1] <= y && y < box[3];
}

export function grown(box, margin) {
  return [box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin];
}

export function intersects(a, b) {
  return a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
}

export function intersection(a, b) {
  return [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
}

export function clampPoint([x, y], box) {
  return [clamp(x, box[0], box[2]), clamp(y, box[1], box[3])];
}

export function isPoint({ box }) {
  return width(box) === 0 && height(box) === 0;
}

export function corners({ box, polygon }) {
  const [left, top, right, bottom] = box;
  return (
    polygon ?? [
      [left, top],
      [right, top],
      [right, bottom],
      [left, bottom],
    ]
  );
}

export function boxAround(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  return { box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], polygon: null };
}

export function outlineThrough(points) {
  return { ...boxAround(points), polygon: points };
}

/** It stops at the edge of `bounds`, and so keeps its size. */
export function moved(shape, [dx, dy], bounds) {
  const { box } = shape;
  const across = clamp(dx, bounds[0] - box[0], bounds[2] - box[2]);
  const down = clamp(dy, bounds[1] - box[1], bounds[3] - box[3]);
  const points = corners(shape).map(([x, y]) => [x + across, y + down]);
  return shape.polygon ? outlineThrough(points) : boxAround(points);
}

export function nearestCorner(shape, point) {
  const distances = corners(shape).map((corner) => distance(corner, point));
  return distances.indexOf(Math.min(...distances));
}

export function withCorner(shape, index, point) {
  const all = corners(shape);
  return shape.polygon ? outlineThrough(all.with(index, point)) : boxAround([all[(index + 2) % 4], point]);
}

/**
 * Whether two shapes mark one cell: each has its middle within the other, and their sizes are alike.
 * A small cell that lies on a large one is another cell.
 */
export function markSameCell(a, b) {
  const [small, large] = [a.box, b.box].sort((one, other) => area(one) - area(other));
  if (isPoint({ box: small })) {
    return distance(center(small), center(large)) <= Math.min(width(large), height(large)) / 4;
  }
  return contains(small, center(large)) && contains(large, center(small)) && area(small) > area(large) / 4;
}
