const CODES = { bold: 1, dim: 2, good: 32, fair: 33, bad: "1;31" } as const;

export type Style = keyof typeof CODES;

/** Also honours NO_COLOR and FORCE_COLOR. 1 means no colour. */
export function colourDepth(): number {
  return process.stderr.isTTY ? process.stderr.getColorDepth() : 1;
}

export function styled(style: Style, text: string): string {
  return colourDepth() > 1 ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text;
}
