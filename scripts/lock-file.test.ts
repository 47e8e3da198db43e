import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

interface Entry {
  readonly version?: string;
  readonly link?: boolean;
  readonly resolved?: string;
  readonly engines?: { readonly node: string };
  readonly optionalDependencies?: Readonly<Record<string, string>>;
}

const { packages } = JSON.parse(readFileSync(new URL("../package-lock.json", import.meta.url), "utf8")) as {
  packages: Readonly<Record<string, Entry>>;
};

test("the lock file names no registry, so that it works with any", () => {
  expect(Object.values(packages).filter(({ link, resolved }) => resolved && !link)).toEqual([]);
});

test("the lock file holds the native packages of every platform, not only of the one that wrote it", () => {
  const locked = new Set(Object.keys(packages).map((path) => path.split("node_modules/").at(-1)));
  const optional = Object.values(packages).flatMap((entry) => Object.keys(entry.optionalDependencies ?? {}));

  expect(optional.filter((name) => !locked.has(name))).toEqual([]);
});

// package.json takes any version, so as to share the user's own. Only the lock file keeps newer calls from compiling.
test("Node's types are locked to the oldest Node that is supported", () => {
  const major = (version = ""): number => Number(/\d+/.exec(version)?.[0]);

  expect(major(packages["node_modules/@types/node"]!.version)).toBe(major(packages[""]!.engines!.node));
});
