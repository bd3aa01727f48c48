/**
 * MessagePack, one token at a time. The general libraries build a tree of plain objects first, which doubles
 * the cost of each provider call, refuses the key `__proto__`, and cannot tell an integer from a float.
 */
import { ConversionError } from "./conversion_error.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
/** Up to this length, a loop over ASCII is faster than a call to the encoder or decoder. */
const SHORT_TEXT_LENGTH = 48;

const SPARE_BYTES = 16_384;
/** The buffer of a finished writer, which the next writer reuses. Allocating it costs more than filling it. */
let spare: Uint8Array | undefined;

export class MsgpackWriter {
  #bytes: Uint8Array = spare ?? new Uint8Array(SPARE_BYTES);
  #length = 0;

  constructor() {
    spare = undefined;
  }

  /** The writer must not be used afterwards. */
  finish(): Uint8Array {
    if (this.#bytes.length === SPARE_BYTES) spare = this.#bytes;
    return this.#bytes.slice(0, this.#length);
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#bytes.length) return;
    const larger = new Uint8Array(Math.max(this.#bytes.length * 2, this.#length + count));
    larger.set(this.#bytes);
    this.#bytes = larger;
  }

  /** A tag byte, then `n` in `width` bytes, big-endian. */
  #head(tag: number, n: number = 0, width: number = 0): void {
    this.#reserve(1 + width);
    this.#bytes[this.#length++] = tag;
    for (let shift = (width - 1) * 8; shift >= 0; shift -= 8) this.#bytes[this.#length++] = n >> shift;
  }

  /** Writes the header of a format whose tags for lengths of 8, 16 and 32 bits are consecutive. */
  #sized(tag8: number, n: number): void {
    if (n < 0x100) this.#head(tag8, n, 1);
    else if (n < 0x10000) this.#head(tag8 + 1, n, 2);
    else this.#head(tag8 + 2, n, 4);
  }

  #append(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  #eightBytes(tag: number): DataView {
    this.#head(tag);
    this.#reserve(8);
    this.#length += 8;
    return new DataView(this.#bytes.buffer, this.#length - 8, 8);
  }

  nil(): void {
    this.#head(0xc0);
  }

  bool(value: boolean): void {
    this.#head(value ? 0xc3 : 0xc2);
  }

  /** `n` must fit 64 bits with its sign. */
  integer(n: number | bigint): void {
    if (typeof n === "bigint" || n > 0xffffffff || n < -0x80000000) {
      this.#eightBytes(0xd3).setBigInt64(0, BigInt(n));
    } else if (n >= 0x80) this.#sized(0xcc, n);
    else if (n >= -32) this.#head(n & 0xff);
    else this.#head(0xd2, n, 4);
  }

  float(n: number): void {
    this.#eightBytes(0xcb).setFloat64(0, n);
  }

  #textHead(byteLength: number): void {
    if (byteLength < 32) this.#head(0xa0 | byteLength);
    else this.#sized(0xd9, byteLength);
  }

  text(text: string): void {
    if (text.length <= SHORT_TEXT_LENGTH) {
      const start = this.#length;
      this.#textHead(text.length);
      this.#reserve(text.length);
      let seen = 0;
      for (let i = 0; i < text.length; i++) seen |= this.#bytes[this.#length++] = text.charCodeAt(i);
      if (seen < 0x80) return;
      this.#length = start;
    }
    const bytes = encoder.encode(text);
    this.#textHead(bytes.length);
    this.#append(bytes);
  }

  binary(text: string): void {
    const bytes = encoder.encode(text);
    this.#sized(0xc4, bytes.length);
    this.#append(bytes);
  }

  extension(code: number, bytes: Uint8Array): void {
    if (bytes.length === 1) this.#head(0xd4);
    else this.#sized(0xc7, bytes.length);
    this.#head(code);
    this.#append(bytes);
  }

  container(kind: "array" | "map", count: number): void {
    const tag16 = kind === "array" ? 0xdc : 0xde;
    if (count < 16) this.#head((kind === "array" ? 0x90 : 0x80) | count);
    else if (count < 0x10000) this.#head(tag16, count, 2);
    else this.#head(tag16 + 1, count, 4);
  }
}

export type MsgpackKind =
  | "nil"
  | "bool"
  | "integer"
  | "float"
  | "text"
  | "array"
  | "map"
  | "extension"
  | "reserved";

function kindOfTag(tag: number): MsgpackKind {
  if (tag < 0x80 || tag >= 0xe0) return "integer";
  if (tag < 0xc0) return tag < 0x90 ? "map" : tag < 0xa0 ? "array" : "text";
  if (tag < 0xc4) return tag === 0xc0 ? "nil" : tag === 0xc1 ? "reserved" : "bool";
  if (tag < 0xcc) return tag < 0xc7 ? "text" : tag < 0xca ? "extension" : "float";
  if (tag < 0xd9) return tag < 0xd4 ? "integer" : "extension";
  return tag < 0xdc ? "text" : tag < 0xde ? "array" : "map";
}

/** Each method throws a `ConversionError` if the next token is of another kind or is cut short. */
export class MsgpackReader {
  readonly #bytes: Uint8Array;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get atEnd(): boolean {
    return this.#position === this.#bytes.length;
  }

  #require(count: number): void {
    if (this.#position + count > this.#bytes.length) {
      throw new ConversionError("the MessagePack data ends early");
    }
  }

  peek(): MsgpackKind {
    this.#require(1);
    return kindOfTag(this.#bytes[this.#position]!);
  }

  #tag(kind: MsgpackKind): number {
    const found = this.peek();
    if (found !== kind) {
      throw new ConversionError(`MessagePack ${kind} is required, but the data has ${found}`);
    }
    return this.#bytes[this.#position++]!;
  }

  #unsigned(width: number): number {
    this.#require(width);
    let n = 0;
    for (let i = 0; i < width; i++) n = n * 256 + this.#bytes[this.#position++]!;
    return n;
  }

  #take(count: number): Uint8Array {
    this.#require(count);
    return this.#bytes.subarray(this.#position, this.#position += count);
  }

  #view(count: number): DataView {
    const { buffer, byteOffset } = this.#take(count);
    return new DataView(buffer, byteOffset, count);
  }

  nil(): void {
    this.#tag("nil");
  }

  bool(): boolean {
    return this.#tag("bool") === 0xc3;
  }

  integer(): number | bigint {
    const tag = this.#tag("integer");
    if (tag < 0x80 || tag >= 0xe0) return tag << 24 >> 24;
    if (tag === 0xcf) return this.#view(8).getBigUint64(0);
    if (tag === 0xd3) return this.#view(8).getBigInt64(0);
    const width = 1 << (tag & 3);
    const n = this.#unsigned(width);
    const spare = 32 - width * 8;
    return tag < 0xd0 ? n : n << spare >> spare;
  }

  float(): number {
    return this.#tag("float") === 0xca ? this.#view(4).getFloat32(0) : this.#view(8).getFloat64(0);
  }

  /** A string or binary token, as UTF-8. */
  text(): string {
    const tag = this.#tag("text");
    const length = tag < 0xc0 ? tag & 31 : this.#unsigned(1 << (tag - (tag >= 0xd9 ? 0xd9 : 0xc4)));
    const bytes = this.#take(length);
    if (length > SHORT_TEXT_LENGTH) return decoder.decode(bytes);
    let seen = 0;
    for (let i = 0; i < length; i++) seen |= bytes[i]!;
    return seen < 0x80 ? Reflect.apply(String.fromCharCode, undefined, bytes) : decoder.decode(bytes);
  }

  /** Consumes the next token if it is the short ASCII string `expected`, without building a string. */
  skipText(expected: string): boolean {
    const bytes = this.#bytes;
    const { length } = expected;
    let at = this.#position;
    if (length < 32 ? bytes[at++] !== (0xa0 | length) : bytes[at++] !== 0xd9 || bytes[at++] !== length) {
      return false;
    }
    for (let i = 0; i < length; i++) {
      const code = expected.charCodeAt(i);
      if (code >= 0x80 || bytes[at++] !== code) return false;
    }
    this.#position = at;
    return true;
  }

  extension(): { code: number; bytes: Uint8Array } {
    const tag = this.#tag("extension");
    const length = tag >= 0xd4 ? 1 << (tag - 0xd4) : this.#unsigned(1 << (tag - 0xc7));
    return { code: this.#unsigned(1), bytes: this.#take(length) };
  }

  /** The count of elements or pairs that follow. */
  container(kind: "array" | "map"): number {
    const tag = this.#tag(kind);
    const count = tag < 0xa0 ? tag & 15 : this.#unsigned(tag & 1 ? 4 : 2);
    this.#require(count);
    return count;
  }

  /** Skips one whole value. */
  skip(): void {
    for (let pending = 1; pending > 0; pending--) {
      const kind = this.peek();
      if (kind === "array" || kind === "map") pending += this.container(kind) * (kind === "map" ? 2 : 1);
      else if (kind === "reserved") throw new ConversionError("the data is not MessagePack");
      else this[kind]();
    }
  }
}
