import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { parseSettings } from "../schema/validator.js";
import { parseConfig } from "./config-file.js";
import { webhookAddress } from "./webhook.js";

const parse = (webhook) => parseSettings(z.object({ webhook: webhookAddress }), { webhook }).webhook;

test("the credentials leave the URL, and the name has no secret", () => {
  expect(parse(" HTTPS://me:p%40ss@Example.org:8443/a/b?token=c ")).toEqual({
    name: "https://example.org:8443",
    url: "https://example.org:8443/a/b?token=c",
    credentials: { user: "me", password: "p@ss" },
  });
  expect(parse("https://example.org/a@b").name).toBe("https://example.org");
});

test.each(["example.org/SECRET", "ftp://example.org/SECRET", "https://me:12/SECRET@example.org", "http://a/#SECRET"])(
  "%s is refused, and not quoted",
  (typed) => {
    for (const read of [() => parse(typed), () => parseConfig(`webhook: "${typed}"`, "recv.yaml", "recv")]) {
      expect(read).toThrow(/webhook must be/);
      expect(read).not.toThrow(/SECRET/);
    }
  },
);

test("no password, however it is typed, shows in the name", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."/?#@:\\%1a[] "), maxLength: 4 });
  fc.assert(
    fc.property(noise, noise, (before, after) => {
      const { data } = webhookAddress.safeParse(`https://user:${before}secret${after}@example.org/hook`);
      expect(data?.name ?? "https://example.org").toBe("https://example.org");
    }),
    { seed: 1, numRuns: 2000 },
  );
});
