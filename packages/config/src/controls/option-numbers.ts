import { type Document, isMap, isScalar, isSeq, type Scalar, visit } from "yaml";

/** A number as people write it. With a leading zero, it is more likely a code. */
const DECIMAL = /^[-+]?(0|[1-9]\d{0,14})(\.\d+)?$/;

function isUnquotedNumber(node: unknown): node is Scalar {
  return isScalar(node) && node.type === "PLAIN" && DECIMAL.test(String(node.value));
}

/** A config file's values are all text. This makes numbers of a choice's values, if all are numbers without quotes. */
export function readOptionNumbers(document: Document): void {
  visit(document, {
    Pair(_, { key, value: options }) {
      if (!isScalar(key) || key.value !== "options" || !isSeq(options)) return;
      const values = options.items.map((option) => (isMap(option) ? option.get("value", true) : option));
      if (values.every(isUnquotedNumber)) for (const scalar of values) scalar.value = Number(scalar.value);
    },
  });
}
