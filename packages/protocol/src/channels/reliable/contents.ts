// The formats of reliable messages, as they are after reassembly.

import { ByteWriter, malformed, parse, utf8 } from "../../wire/bytes.js";
import * as field from "../../wire/fields.js";
import { format, type RecordOf } from "../../wire/format.js";
import { RecordTable } from "../../wire/record-table.js";

/** The index is the code on the wire. All are final except "held", which means that the message awaits a program. */
const RECEIPT_STATUSES = ["missed", "delivered", "held", "unread"] as const;
export type ReceiptStatus = (typeof RECEIPT_STATUSES)[number];

const SIZED_TEXT: field.Field<string> = {
  write(text, writer) {
    const bytes = utf8(text);
    writer.varint(bytes.length).bytes(bytes);
  },
  read: (reader) => reader.text(reader.varint()),
};

const BATCH = {
  /** How many notices were dropped ahead of these. */
  dropped: field.varint,
  /** `earlierMs` is how long before its batch a notice was made. */
  notices: field.list(field.struct({ earlierMs: field.varint, json: SIZED_TEXT })),
};
export type Batch = field.Values<typeof BATCH>;

const FORMATS = {
  message: format(1, "message", { serial: field.varint, tag: field.name, json: field.text }),
  /** Asks for a receipt, because the message's deadline has passed without one. */
  recall: format(2, "message", { serial: field.varint }),
  receipt: format(3, "message", {
    serial: field.varint,
    status: field.oneOf(RECEIPT_STATUSES, () => malformed("a receipt has an unknown status")),
  }),
  request: format(4, "message", { serial: field.varint, idJson: field.name, name: field.name, json: field.text }),
  answer: format(5, "message", { serial: field.varint, json: field.text }),
  misses: format(6, "message", BATCH),
  budgets: format(7, "message", BATCH),
  notices: format(8, "message", BATCH),
  /** All of the robot's controls. `version` rises with each change. */
  controls: format(9, "message", { version: field.varint, json: field.text }),
  /** `id` is the command's, or empty. */
  refusal: format(10, "message", { name: field.name, id: field.nameOrEmpty, reason: field.text }),
};
const CONTENTS = new RecordTable(FORMATS);

export type Content = RecordOf<field.Values<typeof FORMATS>>;
export type ContentOf<Type extends Content["type"]> = Extract<Content, { type: Type }>;

export function writeContent(content: Content): Uint8Array {
  const { code, write } = CONTENTS.formatOf(content.type);
  return write(content, new ByteWriter().u8(code));
}

/** Returns `undefined` for content that is malformed, or of a type that this version does not know. */
export function readContent(bytes: Uint8Array): Content | undefined {
  return parse(bytes, (reader) => CONTENTS.read(reader.u8(), reader) as Content | undefined);
}
