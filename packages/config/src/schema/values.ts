// The forms that a value can take. Flags and files supply text, so a number or a boolean may arrive as text too.

import { MAX_NAME_BYTES, MAX_TOPIC_NAME_BYTES } from "@emberlink/protocol";
import * as z from "zod/mini";
import { documentationOf, documented } from "./documentation.js";

export type Setting<Value> = z.ZodMiniType<Value, unknown>;

/**
 * A value that `read` converts, or rejects by returning `undefined`. `form` follows "must be" in an error, and is
 * shown in the reference. The nearest of `choices` is suggested for a misspelt value.
 */
export function setting<Value>(
  form: string,
  read: (input: unknown) => Value | undefined,
  choices?: readonly string[],
): Setting<Value> {
  const schema = z.transform((input: unknown, context): Value => {
    const value = read(input);
    if (value === undefined) context.issues.push({ code: "custom", message: form, input, params: { choices } });
    return value as Value;
  });
  return documented(schema, { form });
}

/** `read` gets the text without the white space around it. */
export function text<Value>(
  form: string,
  read: (text: string) => Value | undefined,
  choices?: readonly string[],
): Setting<Value> {
  const isText = (input: unknown): boolean => typeof input === "string" || typeof input === "number";
  return setting(form, (input) => (isText(input) ? read(String(input).trim()) : undefined), choices);
}

/** A string that is kept exactly as it was written. */
export function verbatim(form: string, accepts: (text: string) => boolean = () => true): Setting<string> {
  return setting(form, (input) => (typeof input === "string" && accepts(input) ? input : undefined));
}

/** Returns `NaN` for anything but a number or its digits. */
export function readNumber(input: unknown): number {
  if (typeof input === "number") return input;
  return typeof input === "string" && input.trim() !== "" ? Number(input) : Number.NaN;
}

/** Accepts the booleans of YAML 1.1 too, because a program that rewrites a file turns `on` into `true`. */
export function readOnOrOff(input: unknown): boolean | undefined {
  if (typeof input !== "string") return typeof input === "boolean" ? input : undefined;
  if (/^\s*(true|on|yes)\s*$/i.test(input)) return true;
  return /^\s*(false|off|no)\s*$/i.test(input) ? false : undefined;
}

export function numberSetting(min: number, max: number, kind: "number" | "whole number" = "number"): Setting<number> {
  const range = Number.isFinite(max) ? `from ${min} to ${max}` : `of ${min} or more`;
  return setting(`a ${kind} ${range}`, (input) => {
    const value = readNumber(input);
    return value >= min && value <= max && (kind === "number" || Number.isInteger(value)) ? value : undefined;
  });
}

export function oneOf<const Word extends string>(words: readonly Word[]): Setting<Word> {
  const form = words.length === 1 ? words[0]! : `one of ${words.join(", ")}`;
  return text(form, (typed) => words.find((word) => word === typed.toLowerCase()), words);
}

export const path = text("a path", (typed) => typed || undefined);

export const onOrOff = setting("true or false", readOnOrOff);

export function orOff<Value>(schema: Setting<Value>): Setting<Value | "off"> {
  const read = (input: unknown) => (readOnOrOff(input) === false ? "off" : schema.safeParse(input).data);
  return setting(`${documentationOf(schema).form}, or off`, read);
}

export function exactName(maxBytes: number = MAX_NAME_BYTES): Setting<string> {
  return verbatim(`a name of 1 to ${maxBytes} bytes`, (name) => name !== "" && Buffer.byteLength(name) <= maxBytes);
}

/** A name without the white space around it. */
export const shortName = nameOfUpTo(MAX_NAME_BYTES);
export const topicName = nameOfUpTo(MAX_TOPIC_NAME_BYTES);

function nameOfUpTo(maxBytes: number): Setting<string> {
  return text(`a name of 1 to ${maxBytes} bytes`, (name) =>
    name && Buffer.byteLength(name) <= maxBytes ? name : undefined,
  );
}

export function list<Entry>(entry: z.ZodMiniType<Entry>, maxEntries = Number.POSITIVE_INFINITY): Setting<Entry[]> {
  const form = Number.isFinite(maxEntries) ? `a list of at most ${maxEntries} entries` : "a list";
  const entries = setting(form, (input) => (Array.isArray(input) && input.length <= maxEntries ? input : undefined));
  return z.pipe(entries, z.array(entry));
}

/** A section whose keys are the user's own names. It becomes a `Map`, where "constructor" is a name like any other. */
export function byName<Entry>(
  entry: z.ZodMiniType<Entry>,
  maxNames: number,
  name: Setting<string> = shortName,
): Setting<ReadonlyMap<string, Entry>> {
  const entries = setting(`a section of at most ${maxNames} names`, (input) => {
    const map = isSection(input) ? new Map(Object.entries(input)) : input;
    return map instanceof Map && map.size <= maxNames ? map : undefined;
  });
  return z.prefault(z.pipe(entries, z.map(name, entry)), {});
}

/** A section is an object of keys and values. An array, a `Map` and a buffer are not sections. */
export function isSection(value: unknown): value is Readonly<Record<string, unknown>> {
  return Object.prototype.toString.call(value) === "[object Object]";
}
