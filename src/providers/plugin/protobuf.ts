/** Encodes and decodes Protocol Buffers from plain descriptions of the messages, with no generated code. */
import { PbfReader, PbfWriter } from "pbf";

type Scalar = "string" | "bytes" | "int" | "bool";

/** Describes a message: the number and the type of each field, and whether it repeats. */
export interface Message {
  readonly [name: string]: readonly [id: number, type: Scalar | Message, repeated?: "repeated"];
}

type FieldValue<T> = T extends "string" ? string
  : T extends "bytes" ? Uint8Array
  : T extends "int" ? number
  : T extends "bool" ? boolean
  : T extends Message ? MessageFields<T>
  : never;

/** A message's content. A field that is not on the wire is undefined. */
export type MessageFields<M extends Message> = {
  readonly [N in keyof M]?: M[N][2] extends "repeated" ? readonly FieldValue<M[N][1]>[] : FieldValue<M[N][1]>;
};

const FIRST_BUFFER_BYTES = 1024;
const fieldsById = new WeakMap<Message, Map<number, [string, Message[string]]>>();

export function encodeMessage<M extends Message>(message: M, fields: MessageFields<M>): Uint8Array {
  const writer = new PbfWriter(new Uint8Array(FIRST_BUFFER_BYTES));
  writeFields(writer, message, fields);
  return writer.finish();
}

/** Byte fields of the result are views of `bytes`. Fields that `message` does not name are skipped. */
export function decodeMessage<M extends Message>(message: M, bytes: Uint8Array): MessageFields<M> {
  return readFields(new PbfReader(bytes), message, bytes.length) as MessageFields<M>;
}

function writeFields(writer: PbfWriter, message: Message, fields: Record<string, unknown>): void {
  for (const name in fields) {
    const [field, content] = [message[name], fields[name]];
    if (!field || content === undefined) continue;
    const [id, type, repeated] = field;
    for (const item of repeated ? content as unknown[] : [content]) {
      if (type === "string") writer.writeStringField(id, item as string);
      else if (type === "bytes") writer.writeBytesField(id, item as Uint8Array);
      else if (type === "int") writer.writeVarintField(id, item as number);
      else if (type === "bool") writer.writeBooleanField(id, item as boolean);
      else writer.writeMessage(id, () => writeFields(writer, type, item as Record<string, unknown>), item);
    }
  }
}

function readFields(reader: PbfReader, message: Message, end: number): Record<string, unknown> {
  let known = fieldsById.get(message);
  if (!known) {
    known = new Map(Object.entries(message).map((entry) => [entry[1][0], entry]));
    fieldsById.set(message, known);
  }
  const fields: Record<string, unknown> = {};
  while (reader.pos < Math.min(end, reader.length)) {
    const tag = reader.readVarint();
    const field = known.get(tag >>> 3);
    if (!field) {
      reader.skip(tag);
      continue;
    }
    const [name, [, type, repeated]] = field;
    const content = readContent(reader, type);
    if (repeated) ((fields[name] ??= []) as unknown[]).push(content);
    else fields[name] = content;
  }
  if (reader.pos !== end || end > reader.length) throw new RangeError("a field runs past its message's end");
  return fields;
}

function readContent(reader: PbfReader, type: Scalar | Message): unknown {
  if (type === "string") return reader.readString();
  if (type === "bytes") return reader.readBytes();
  if (type === "bool") return reader.readBoolean();
  if (type === "int") return reader.readVarint(true);
  const length = reader.readVarint();
  return readFields(reader, type, reader.pos + length);
}
