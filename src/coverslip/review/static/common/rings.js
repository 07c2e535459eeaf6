// Geometry of regions. A ring is a list of points, and a part is its outer ring and then its holes.

export function segmentsOf(ring) {
  return ring.map((point, index) => [point, ring[(index + 1) % ring.length]]);
}

/** Whether a segment runs along a side of the box. */
export function isOnEdge([from, to], box) {
  return box.some((side, index) => from[index % 2] === side && to[index % 2] === side);
}

export function partContains(part, [x, y]) {
  const crosses = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0);
  return part.flatMap(segmentsOf).filter(crosses).length % 2 === 1;
}
