// The YAML library takes time that grows with the square of a section's keys, and memory for every level and alias.
// These checks stop it early. Each limit is higher than any valid file needs.

import {
  type Composer,
  CST,
  type Document,
  isAlias,
  isCollection,
  isNode,
  isPair,
  Lexer,
  type LineCounter,
  Parser,
  type YAMLError,
} from "yaml";

const MAX_DEPTH = 32;
const MAX_KEYS = 512;
const MAX_LIST_ENTRIES = 100_000;
/** Anchors count too. Resolving one alias scans all the others. */
const MAX_ALIASES = 10_000;
/** The lexemes that do not count towards `maxTokens`. */
const LAYOUT: ReadonlySet<string | null> = new Set(["space", "newline", "comment", "scalar"]);

/** Throws. `excess` names the limit, and completes "the file has". */
export type OnLimit = (offset: number | undefined, excess: string) => never;

/** Parses the syntax, and stops at the first limit that is exceeded. `maxTokens` counts words and punctuation. */
export function* boundedSyntax(
  text: string,
  lineCounter: LineCounter,
  maxTokens: number,
  onLimit: OnLimit,
): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  const check = (count: number, limit: number, what: string): void => {
    if (count > limit) onLimit(parser.offset, overLimit(limit, what));
  };
  let tokens = 0;
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    if (!LAYOUT.has(CST.tokenType(lexeme))) check(++tokens, maxTokens, "words and signs");
    check(parser.stack.length, MAX_DEPTH, "levels of nesting");
    const open = parser.stack.at(-1);
    if (!open || !("items" in open)) continue;
    const isSection = open.type === "block-map" || (open.type === "flow-collection" && open.start.source === "{");
    if (isSection) check(open.items.length, MAX_KEYS, "keys in one section");
    else check(open.items.length, MAX_LIST_ENTRIES, "entries in one list");
  }
  yield* parser.end();
}

/**
 * The library collects every error and warning, at a kilobyte each, and a wrong file can have one for each byte. It has no
 * option for this, so its handler is wrapped. If a later version drops that handler, errors are still in the document.
 */
export function stopAtFirstError(composer: Composer, describe: (error: YAMLError) => Error): void {
  type OnError = (source: unknown, code: string, message: string, warning?: boolean) => void;
  const handlers = composer as unknown as { onError: OnError };
  const collect = handlers.onError;
  handlers.onError = (source, code, message, warning) => {
    if (warning) return;
    collect(source, code, message);
    throw describe(composer.streamInfo().errors[0]!);
  };
}

/** Counts what the document would hold with every alias written out, without writing them out. */
export function checkAliases(document: Document, maxValues: number, onLimit: OnLimit): void {
  const total = { values: 0, aliases: 0 };
  /** `undefined` while that anchor's own content is being counted. */
  const anchors = new Map<string, typeof total | undefined>();
  const count = (node: unknown): void => {
    if (isPair(node)) for (const part of [node.key, node.value]) count(part);
    if (!isNode(node)) return;
    const offset = node.range?.[0];
    if (isAlias(node)) {
      const named = anchors.get(node.source);
      // The library's own error would quote the name, which may be part of a password that begins with a star.
      if (!anchors.has(node.source))
        onLimit(offset, "an alias with no anchor, which is not valid YAML; put quotes around text that begins with *");
      if (!named) onLimit(offset, "an alias inside its own anchor, which would never end");
      total.values += named?.values ?? 0;
      total.aliases += 1 + (named?.aliases ?? 0);
    } else {
      const { values, aliases } = total;
      if (node.anchor) anchors.set(node.anchor, undefined);
      total.values += 1;
      if (isCollection(node)) for (const item of node.items) count(item);
      if (!node.anchor) return;
      anchors.set(node.anchor, { values: total.values - values, aliases: total.aliases - aliases });
      total.aliases += 1;
    }
    if (total.aliases > MAX_ALIASES)
      onLimit(offset, overLimit(MAX_ALIASES, "anchors and aliases, once they are written out"));
    if (total.values > maxValues) onLimit(offset, overLimit(maxValues, "values, once its aliases are written out"));
  };
  count(document.contents);
}

function overLimit(limit: number, what: string): string {
  return `more than the limit of ${limit.toLocaleString("en")} ${what}`;
}
