// A distance in millimetres travels as a code. Codes are millimetres up to `KNEE_MM`, and 0.2% apart beyond it, since a
// depth camera's own error also grows with range. Code 0 is "no reading", and no distance maps to it.

const KNEE_MM = 512;
const MAX_MM = 0xffff;

function codeOf(mm: number): number {
  return mm <= KNEE_MM ? mm : Math.round(KNEE_MM * (1 + Math.log(mm / KNEE_MM)));
}

export const MAX_CODE = codeOf(MAX_MM);

export const MM_OF_CODE = Uint16Array.from({ length: MAX_CODE + 1 }, (_, code) =>
  code <= KNEE_MM ? code : Math.min(MAX_MM, Math.round(KNEE_MM * Math.exp(code / KNEE_MM - 1))),
);

let codes: Uint16Array | undefined;

/** Returns the code of each distance. The table is made on first use, since most robots send no depth. */
export function codeTable(): Uint16Array {
  codes ??= new Uint16Array(MAX_MM + 1).map((_, mm) => codeOf(mm));
  return codes;
}
