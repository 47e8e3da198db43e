import { type ByteReader, type ByteWriter, hex, unhex, utf8 } from "./bytes.js";
import { type Format, type Formats, optional, readList, readName, readOptional } from "./format.js";

export const STOP_ID_BYTES = 8;

const VERDICTS = [
  "delivered",
  "late",
  "absent",
  "overtaken",
  "stopped",
  "old_picture",
  "no_picture",
  "wrong_stop",
] as const;
/** What the robot did with a command or a release. It never changes its mind. */
export type Verdict = (typeof VERDICTS)[number];

export interface OrderHead {
  readonly number: number;
  readonly madeAt: number;
  /** Counts only if it is less than the robot's own. */
  readonly budgetMs: number | undefined;
}

export interface CommandBodies {
  command: OrderHead & {
    readonly pictureAgeMaxMs: number | undefined;
    /** Whose picture that is. Empty for the first stream's. */
    readonly stream: string;
    readonly name: string;
    readonly json: string;
  };
  release: OrderHead & { readonly stop: string };
  /** These will not be sent again, and the site has no verdict on them. */
  inquiry: { readonly numbers: readonly number[] };
  verdicts: { readonly verdicts: readonly (readonly [number, Verdict])[] };
  stop: { readonly id: string };
  /** The robot's last stop. `version` rises with each change. */
  latch: { readonly version: number; readonly id: string; readonly holding: boolean };
}

function writeHead({ number, madeAt, budgetMs }: OrderHead, writer: ByteWriter): ByteWriter {
  return writer.varint(number).signed(madeAt).varint(optional(budgetMs));
}

function readHead(reader: ByteReader): OrderHead {
  return { number: reader.varint(), madeAt: reader.signed(), budgetMs: readOptional(reader) };
}

function readStopId(reader: ByteReader): string {
  return hex(reader.bytes(STOP_ID_BYTES));
}

export function verdictsFormat(code: number): Format<CommandBodies["verdicts"]> {
  return {
    code,
    write(body, writer) {
      for (const [number, verdict] of body.verdicts) writer.varint(number).u8(VERDICTS.indexOf(verdict));
      return writer.finish();
    },
    read: (reader) => ({
      // A later version's verdict is passed over, which leaves the outcome unknown.
      verdicts: readList(reader, () => [reader.varint(), VERDICTS[reader.u8()]!] as const).filter(([, known]) => known),
    }),
  };
}

export const COMMAND_FORMATS: Formats<CommandBodies> = {
  command: {
    code: 16,
    write: (body, writer) =>
      writeHead(body, writer)
        .varint(optional(body.pictureAgeMaxMs))
        .name(body.stream)
        .name(body.name)
        .finish(utf8(body.json)),
    read: (reader) => ({
      ...readHead(reader),
      pictureAgeMaxMs: readOptional(reader),
      stream: reader.text(reader.u8()),
      name: readName(reader),
      json: reader.text(),
    }),
  },
  release: {
    code: 17,
    write: (body, writer) => writeHead(body, writer).finish(unhex(body.stop)),
    read: (reader) => ({ ...readHead(reader), stop: readStopId(reader) }),
  },
  inquiry: {
    code: 18,
    write(body, writer) {
      for (const number of body.numbers) writer.varint(number);
      return writer.finish();
    },
    read: (reader) => ({ numbers: readList(reader, () => reader.varint()) }),
  },
  verdicts: verdictsFormat(19),
  stop: {
    code: 20,
    write: (body, writer) => writer.finish(unhex(body.id)),
    read: (reader) => ({ id: readStopId(reader) }),
  },
  latch: {
    code: 21,
    write: (body, writer) => writer.varint(body.version).u8(Number(body.holding)).finish(unhex(body.id)),
    read: (reader) => ({ version: reader.varint(), holding: reader.u8() !== 0, id: readStopId(reader) }),
  },
};
