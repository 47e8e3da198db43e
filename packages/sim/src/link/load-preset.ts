import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { fileURLToPath } from "node:url";
import { EmberlinkError } from "@emberlink/protocol";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { type KeyPath, parseLinkPreset, parsePresetFrom } from "./parse-preset.js";
import type { LinkPreset } from "./preset.js";
import { likelyMeant } from "./spelling.js";
import { readTextFile } from "./text-file.js";
import { looksLikeTrace, meanTraceKbps, parseTrace } from "./trace.js";

/** This file lies equally deep in the sources and in `dist`. */
const SHIPPED_FOLDER = fileURLToPath(new URL("../../../../presets", import.meta.url));

/** A trace gives only the uplink's capacity. The rest is typical of cellular links, whose buffers are deep. */
const AROUND_A_TRACE = { rate_kbps: 1000, delay_ms: 30, queue_bytes: 250_000 };

export function shippedPresetNames(): string[] {
  return readdirSync(SHIPPED_FOLDER)
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => parse(file).name)
    .sort();
}

/** Loads a shipped preset by name, a preset file, or a bare mahimahi trace. Write `./deep` for a file of that name. */
export function loadLinkPreset(nameOrPath: string): LinkPreset {
  const path = findFile(nameOrPath);
  const text = readTextFile(path);
  return looksLikeTrace(text) ? presetAroundTrace(text, path) : parsePresetText(text, path);
}

function findFile(nameOrPath: string): string {
  const names = shippedPresetNames();
  const name = nameOrPath.toLowerCase();
  if (names.includes(name)) return join(SHIPPED_FOLDER, `${name}.yaml`);
  if (existsSync(nameOrPath)) return nameOrPath;
  const meant = likelyMeant(nameOrPath, names);
  const remedy = meant ? `did you mean ${meant}?` : `the presets are ${names.join(", ")}`;
  throw new EmberlinkError("bad_option", `there is no preset or file named ${JSON.stringify(nameOrPath)}; ${remedy}`);
}

function presetAroundTrace(text: string, path: string): LinkPreset {
  const traceMs = parseTrace(text, path);
  const around = parseLinkPreset(AROUND_A_TRACE);
  const up = { ...around.up, traceMs, rateKbps: meanTraceKbps(traceMs) };
  return { ...around, name: basename(path), description: "A recorded uplink", up };
}

/** `path` names the preset, places its traces and appears in messages. */
export function parsePresetText(text: string, path: string): LinkPreset {
  const lineCounter = new LineCounter();
  const at = (offset: number | undefined): string =>
    offset === undefined ? path : `${path}, line ${lineCounter.linePos(offset).line}`;

  const options = { lineCounter, prettyErrors: false, merge: true, logLevel: "error" } as const;
  const document = parseDocument(asTyped(text), options);
  const [error] = document.errors;
  if (error) {
    const reason = error.code === "MULTIPLE_DOCS" ? "a second document starts here" : error.message;
    throw new EmberlinkError("bad_option", `${at(error.pos[0])}: not valid YAML for a preset: ${reason}`);
  }

  let value: unknown;
  try {
    value = document.toJS();
  } catch (cause) {
    // An alias that names no anchor, or that expands without end, shows only now.
    throw new EmberlinkError("bad_option", `${path}: not valid YAML: ${(cause as Error).message}`, { cause });
  }
  const locate = (keys: KeyPath): string => at(offsetOf(document, keys));
  return parsePresetFrom({ name: parse(path).name, folder: dirname(path), locate }, value);
}

/** Undoes what copying from a web page or another system adds, and keeps every line in its place. */
function asTyped(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^```\w*$/gm, "");
}

/** Where the key stands in the text or, if it is missing, where the section that lacks it does. */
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
