export const TUNE = memory.data(256 * 4, 16);
export function tune(i: i32, usual: f32): f32 {
  const v = load<f32>(TUNE + 4 * i);
  return v === 0 ? usual : v < -999 ? 0 : v;
}
