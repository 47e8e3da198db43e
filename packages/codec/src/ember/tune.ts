export const TT: Record<string, number> = {};
export const STATS: Record<string, number> = {};
export function T(name: string, usual: number): number {
  return TT[name] ?? usual;
}
export function count(name: string, by = 1): void {
  STATS[name] = (STATS[name] ?? 0) + by;
}
