// A tiny font of capitals and digits, in which a picture states its own age and condition.

import type { Size } from "./frame.js";

/** Each glyph is three cells by five, with one row in each octal digit. */
const GLYPHS: Readonly<Record<string, string>> = {
  0: "75557",
  1: "26227",
  2: "71747",
  3: "71717",
  4: "55711",
  5: "74717",
  6: "74757",
  7: "71111",
  8: "75757",
  9: "75717",
  A: "25755",
  B: "65656",
  C: "34443",
  D: "65556",
  E: "74647",
  F: "74644",
  G: "34553",
  H: "55755",
  I: "72227",
  J: "11152",
  K: "55655",
  L: "44447",
  M: "57755",
  N: "65555",
  O: "25552",
  P: "65644",
  Q: "25563",
  R: "65655",
  S: "34216",
  T: "72222",
  U: "55557",
  V: "55552",
  W: "55775",
  X: "55255",
  Y: "55222",
  Z: "71247",
  "-": "00700",
  ".": "00002",
  ":": "02020",
};
const GLYPH = { width: 3, height: 5 } as const;
const PITCH = GLYPH.width + 1;

/** The size of a line of text in cells, with a margin of one cell. */
export function textSize(text: string): Size {
  return { width: text.length * PITCH + 1, height: GLYPH.height + 2 };
}

/** Cells count from the margin's top left corner. Any cell outside the text is dark. */
export function isLit(text: string, column: number, row: number): boolean {
  const bits = Number(GLYPHS[text[Math.floor((column - 1) / PITCH)] ?? ""]?.[row - 1] ?? 0);
  return (bits & (4 >> ((column - 1) % PITCH))) !== 0;
}
