/** The nearest-rank percentile: the least value that `share` (0 to 1) of the values do not exceed. NaN if there are none. */
export function percentile(values: readonly number[], share: number): number {
  if (!(share >= 0 && share <= 1)) throw new RangeError(`share must be from 0 to 1, not ${share}`);
  // 0.07 * 100 is a hair over 7 in binary, which must not round up to the next rank.
  const rank = Math.max(1, Math.ceil(share * values.length - 1e-9));
  return Float64Array.from(values).sort()[rank - 1] ?? Number.NaN;
}
