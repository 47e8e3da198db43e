/**
 * A repeatable stream of numbers in [0, 1), for simulations and never for keys.
 *
 * A counter is stepped by the golden ratio and scrambled, so neighbouring seeds give unrelated streams.
 */
export function seededRandom(seed: number): () => number {
  let counter = scramble(scramble(seed >>> 0) + Math.floor(seed / 2 ** 32));
  return () => {
    counter = (counter + 0x9e3779b9) >>> 0;
    return scramble(counter) / 2 ** 32;
  };
}

/** The seed of one part of a run, which stays the same when other parts are added or removed. */
export function seedFor(seed: number, ...part: readonly number[]): number {
  return part.reduce((mixed, index) => scramble(scramble(mixed) + index + 1), seed);
}

/** A bijection on 32 bits in which every input bit moves about half of the output bits (MurmurHash3's constants). */
function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
