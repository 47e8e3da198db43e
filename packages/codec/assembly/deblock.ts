// Smooths the edges between a strip's blocks, once all of them are reconstructed. It reads nothing outside the strip.

import { filterColumns, filterRows } from "./kernels/edge-filter";
import { ABSENT, above, enter, Header, headerAt, INTRA, left, tile, xOf, yOf } from "./macroblock";
import { blockOffset, blockStride, colour, columns, tileBytes } from "./picture";
import { step } from "./quantiser";
import { tune } from "./tune";

/** In sixteenths of a step: how hard to filter between two blocks, which may be of one macroblock. */
function strengthBetween(header: Header, block: i32, other: Header, otherBlock: i32): i32 {
  const inside = header === other;
  if (inside && header.whole) return 0;
  if (!inside && (header.kind === INTRA || other.kind === INTRA)) return <i32>tune(5, 12);
  if (((header.coded >> <u8>block) | (other.coded >> <u8>otherBlock)) & 1) return <i32>tune(6, 12);
  const apart = abs(xOf(header.vector) - xOf(other.vector)) + abs(yOf(header.vector) - yOf(other.vector));
  return apart >= <i32>tune(9, 3) ? <i32>tune(7, 8) : 0;
}

function filterEdges(index: i32, vertical: bool): void {
  const header = headerAt(index);
  const neighbour = vertical ? left : above;
  const neighbourTile = tile - (vertical ? 1 : columns) * tileBytes;
  const across = vertical ? 1 : 2;
  const roughness = ((step * <i32>tune(8, 12)) >> 7) + 4;
  for (let block = 0, blocks = colour ? 6 : 4; block < blocks; block++) {
    const inside = block < 4 && (block & across) !== 0;
    if (!inside && neighbour.kind === ABSENT) continue;
    const otherBlock = block < 4 ? block ^ across : block;
    const limit = (step * strengthBetween(header, block, inside ? header : neighbour, otherBlock) + 512) >> 10;
    if (limit === 0) continue;
    const stride = blockStride(block);
    const other = (inside ? tile : neighbourTile) + blockOffset(otherBlock);
    if (vertical) filterColumns(other + 7, tile + blockOffset(block), stride, limit, roughness);
    else filterRows(other + 7 * stride, tile + blockOffset(block), stride, limit, roughness);
  }
}

export function deblock(start: i32, end: i32): void {
  for (let pass = 0; pass < 2; pass++) {
    for (let index = start; index < end; index++) {
      enter(index, start);
      filterEdges(index, pass === 0);
    }
  }
}
