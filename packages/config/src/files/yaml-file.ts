import { EmberlinkError } from "@emberlink/protocol";
import { Composer, type Document, isMap, isNode, isScalar, isSeq, LineCounter, type SchemaOptions } from "yaml";
import { formatPath, type KeyPath, snakeCase, Validator } from "../schema/validator.js";
import { boundedSyntax, checkAliases, type OnLimit, stopAtFirstError } from "./yaml-limits.js";

export interface YamlFile {
  readonly value: unknown;
  /** Expects keys in snake_case, and begins each message with the file and the line. */
  readonly validator: Validator;
}

export interface YamlOptions {
  /** What the file should hold, such as "a preset". */
  readonly what: string;
  /** With "text", every value but an empty one stays as it was typed, so that a robot named 007 is not named 7. */
  readonly scalars: "typed" | "text";
  /** The limit on words and punctuation marks. A million take about three seconds to parse. */
  readonly maxTokens: number;
  /** May change the document before its values are read, and so can tell which of them have quotes. */
  readonly prepare?: (document: Document) => void;
}

const SCHEMAS: Readonly<Record<YamlOptions["scalars"], SchemaOptions>> = {
  typed: { resolveKnownTags: false },
  text: { schema: "failsafe", customTags: ["null"] },
};

/** `path` appears in messages. Throws a "bad_option" error. */
export function parseYaml(text: string, path: string, { what, scalars, maxTokens, prepare }: YamlOptions): YamlFile {
  const lineCounter = new LineCounter();
  const at = (offset: number | undefined): string =>
    offset === undefined ? path : `${path}, line ${lineCounter.linePos(offset).line}`;

  const onLimit: OnLimit = (offset, excess) => {
    throw new EmberlinkError("bad_option", `${at(offset)}: the file has ${excess}`);
  };
  const invalid = (offset: number, reason: string): EmberlinkError =>
    new EmberlinkError("bad_option", `${at(offset)}: not valid YAML for ${what}: ${reason}`);

  const source = withoutPasteArtifacts(text);
  const composer = new Composer({ ...SCHEMAS[scalars], merge: true, logLevel: "error" });
  stopAtFirstError(composer, (error) => invalid(error.pos[0], error.message));
  const [first, second] = composer.compose(boundedSyntax(source, lineCounter, maxTokens, onLimit), true, source.length);
  const document = first!;
  const [error] = document.errors;
  if (error) throw invalid(error.pos[0], error.message);
  if (second) throw invalid(second.range[0], "a second document starts here");
  checkAliases(document, maxTokens, onLimit);
  prepare?.(document);

  const label = (keys: KeyPath): string => `${at(offsetOf(document, keys))}: ${formatPath(keys) || what}`;
  try {
    return { value: document.toJS({ maxAliasCount: -1 }), validator: new Validator({ formatKey: snakeCase, label }) };
  } catch (cause) {
    // The library reports a faulty merge key only when it resolves it.
    throw new EmberlinkError("bad_option", `${path}: not valid YAML: ${(cause as Error).message}`, { cause });
  }
}

/**
 * YAML allows neither no-break spaces as indentation nor Markdown's code fences, but stored files that were pasted from
 * a web page have them, and must keep opening. Every line keeps its number, for messages.
 */
function withoutPasteArtifacts(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^```\w*$/gm, "");
}

/** The offset of the key in the text. For a missing key, it is the offset of the section that lacks it. */
function offsetOf(document: Document, keys: KeyPath): number | undefined {
  let node: unknown = document.contents;
  let offset: number | undefined;
  for (const key of keys) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key) : undefined;
    const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
    const marker = pair?.key ?? item;
    if (!isNode(marker)) break;
    offset = marker.range?.[0];
    node = pair ? pair.value : item;
  }
  return offset;
}
