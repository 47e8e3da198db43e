// Moves one plane between rows and tiles. A tile holds `side` rows of `side` pixels, 8 or 16, and the next tile starts
// `tileBytes` after it.

function copyRow(to: usize, from: usize, side: i32): void {
  if (side === 16) v128.store(to, v128.load(from));
  else store<u64>(to, load<u64>(from));
}

/** Tiles that overhang the plane repeat its last row and column. */
export function cutTiles(plane: usize, width: i32, height: i32, side: i32, tiles: usize, tileBytes: i32): void {
  for (let top = 0; top < height; top += side) {
    for (let left = 0; left < width; left += side, tiles += tileBytes) {
      for (let y = 0; y < side; y++) {
        const row = plane + min(top + y, height - 1) * width;
        const to = tiles + y * side;
        if (left + side <= width) copyRow(to, row + left, side);
        else for (let x = 0; x < side; x++) store<u8>(to + x, load<u8>(row + min(left + x, width - 1)));
      }
    }
  }
}

export function joinTiles(
  tiles: usize,
  tileBytes: i32,
  side: i32,
  plane: usize,
  width: i32,
  height: i32,
  stride: i32,
): void {
  for (let top = 0; top < height; top += side) {
    for (let left = 0; left < width; left += side, tiles += tileBytes) {
      for (let y = 0, rows = min(side, height - top); y < rows; y++) {
        const to = plane + (top + y) * stride + left;
        if (left + side <= width) copyRow(to, tiles + y * side, side);
        else memory.copy(to, tiles + y * side, width - left);
      }
    }
  }
}
