/** A repeatable value in [0, 1) for a point of the integer lattice. */
export function latticeNoise(x: number, y: number, seed: number): number {
  let bits = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(seed, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits >>> 8) * 2 ** -24;
}

/** A value in [0, 1) that varies smoothly, with features about one unit wide. */
export function smoothNoise(x: number, y: number, seed: number): number {
  const column = Math.floor(x);
  const row = Math.floor(y);
  const across = ease(x - column);
  const near = mix(latticeNoise(column, row, seed), latticeNoise(column + 1, row, seed), across);
  const far = mix(latticeNoise(column, row + 1, seed), latticeNoise(column + 1, row + 1, seed), across);
  return mix(near, far, ease(y - row));
}

export function mix(from: number, to: number, share: number): number {
  return from + (to - from) * share;
}

function ease(share: number): number {
  return share * share * (3 - 2 * share);
}
