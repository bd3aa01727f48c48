/**
 * Writes the DEFLATE format of RFC 1951. It makes the choices that give exactly the bytes that Terraform and
 * OpenTofu give, which no library does.
 */
import { type DeflateToken, type TokenBlock, tokenBlocks } from "./deflate_matches.ts";
import { canonicalCodes, codeLengths } from "./huffman.ts";

const END_OF_BLOCK = 256;
const MAX_STORED_BYTES = 65535;
const LENGTH_CODE_ORDER: readonly number[] = [
  16,
  17,
  18,
  0,
  8,
  7,
  9,
  6,
  10,
  5,
  11,
  4,
  12,
  3,
  13,
  2,
  14,
  1,
  15,
];

interface BitWriter {
  readonly bytes: number[];
  pending: number;
  pendingBits: number;
}

/** A symbol of a Huffman code, and the plain bits that follow it. */
interface Coded {
  readonly symbol: number;
  readonly extra: number;
  readonly extraBits: number;
}

/** The code lengths of a block's two alphabets. */
interface Codes {
  readonly literals: readonly number[];
  readonly distances: readonly number[];
}

function put(output: BitWriter, value: number, bits: number): void {
  output.pending |= value << output.pendingBits;
  for (output.pendingBits += bits; output.pendingBits >= 8; output.pendingBits -= 8) {
    output.bytes.push(output.pending & 0xff);
    output.pending >>>= 8;
  }
}

function bare(symbol: number): Coded {
  return { symbol, extra: 0, extraBits: 0 };
}

/** Both tables of section 3.2.5 give `2 ** groupBits` symbols to each doubling of the amount. */
function ranged(firstSymbol: number, amount: number, groupBits: number): Coded {
  const extraBits = Math.max(0, 31 - Math.clz32(amount) - groupBits);
  const symbol = firstSymbol + (extraBits << groupBits) + (amount >> extraBits);
  return { symbol, extra: amount & ((1 << extraBits) - 1), extraBits };
}

function literalSymbol(token: DeflateToken): Coded {
  if (typeof token === "number") return bare(token);
  return token.length === 258 ? bare(285) : ranged(257, token.length - 3, 2);
}

function countSymbols(coded: readonly Coded[], alphabetSize: number): number[] {
  const counts = new Array<number>(alphabetSize).fill(0);
  for (const { symbol } of coded) counts[symbol] = (counts[symbol] ?? 0) + 1;
  return counts;
}

function sizeBits(coded: readonly Coded[], lengths: readonly number[]): number {
  return coded.reduce((sum, { symbol, extraBits }) => sum + (lengths[symbol] ?? 0) + extraBits, 0);
}

function symbolWriter(output: BitWriter, lengths: readonly number[]): (coded: Coded) => void {
  const codes = canonicalCodes(lengths);
  return ({ symbol, extra, extraBits }: Coded): void => {
    put(output, codes[symbol] ?? 0, lengths[symbol] ?? 0);
    put(output, extra, extraBits);
  };
}

function fixedCodes(): Codes {
  const literals = Array.from({ length: 288 }, (_, at) => at < 144 ? 8 : at < 256 ? 9 : at < 280 ? 7 : 8);
  return { literals, distances: new Array<number>(30).fill(5) };
}

function fittedLengths(coded: readonly Coded[], alphabetSize: number): number[] {
  const lengths = codeLengths(countSymbols(coded, alphabetSize), 15);
  return lengths.slice(0, lengths.findLastIndex((length) => length > 0) + 1);
}

/** Code lengths with their runs shortened as in section 3.2.7, always taking the longest run allowed. */
function shortenRuns(lengths: readonly number[]): Coded[] {
  const coded: Coded[] = [];
  for (let at = 0; at < lengths.length;) {
    const length = lengths[at] ?? 0;
    const limit = length === 0 ? 138 : lengths[at - 1] === length ? 6 : 1;
    let run = 1;
    while (run < limit && lengths[at + run] === length) run++;
    if (run < 3) coded.push(bare(length));
    else if (length > 0) coded.push({ symbol: 16, extra: run - 3, extraBits: 2 });
    else if (run < 11) coded.push({ symbol: 17, extra: run - 3, extraBits: 3 });
    else coded.push({ symbol: 18, extra: run - 11, extraBits: 7 });
    at += run < 3 ? 1 : run;
  }
  return coded;
}

/** The header in which a block describes its own Huffman codes: its size in bits, and a function that writes it. */
function describeCodes(codes: Codes): { bits: number; write(output: BitWriter): void } {
  const runs = shortenRuns([...codes.literals, ...codes.distances]);
  const lengths = codeLengths(countSymbols(runs, LENGTH_CODE_ORDER.length), 7);
  const ordered = LENGTH_CODE_ORDER.map((symbol) => lengths[symbol] ?? 0);
  const sent = ordered.slice(0, Math.max(4, ordered.findLastIndex((length) => length > 0) + 1));
  return {
    bits: 14 + 3 * sent.length + sizeBits(runs, lengths),
    write(output: BitWriter): void {
      put(output, codes.literals.length - 257, 5);
      put(output, codes.distances.length - 1, 5);
      put(output, sent.length - 4, 4);
      for (const length of sent) put(output, length, 3);
      runs.forEach(symbolWriter(output, lengths));
    },
  };
}

function writeStored(output: BitWriter, bytes: Uint8Array, isLast: boolean): void {
  put(output, isLast ? 1 : 0, 3);
  put(output, 0, -output.pendingBits & 7);
  put(output, bytes.length, 16);
  put(output, bytes.length ^ 0xffff, 16);
  for (const byte of bytes) output.bytes.push(byte);
}

function writeTokens(output: BitWriter, tokens: readonly DeflateToken[], codes: Codes): void {
  const writeLiteral = symbolWriter(output, codes.literals);
  const writeDistance = symbolWriter(output, codes.distances);
  for (const token of tokens) {
    writeLiteral(literalSymbol(token));
    if (typeof token !== "number") writeDistance(ranged(0, token.distance - 1, 1));
  }
  writeLiteral(bare(END_OF_BLOCK));
}

/**
 * Writes the smallest of the three kinds of block. At a tie, it prefers fixed codes, and an uncompressed block
 * comes last.
 */
function writeBlock(output: BitWriter, { tokens, plain }: TokenBlock): void {
  const literals = [...tokens.map(literalSymbol), bare(END_OF_BLOCK)];
  const distances = tokens.flatMap((token) =>
    typeof token === "number" ? [] : [ranged(0, token.distance - 1, 1)]
  );
  // The distance code may not be empty, so it gets a dummy symbol. Terraform and OpenTofu count that symbol when
  // they compare sizes.
  if (distances.length === 0) distances.push(bare(0));
  const bitsWith = (codes: Codes): number =>
    3 + sizeBits(literals, codes.literals) + sizeBits(distances, codes.distances);
  const fixed = fixedCodes();
  const fitted = { literals: fittedLengths(literals, 286), distances: fittedLengths(distances, 30) };
  const description = describeCodes(fitted);
  const fixedBits = bitsWith(fixed);
  const fittedBits = bitsWith(fitted) + description.bits;
  if (plain && plain.length <= MAX_STORED_BYTES && (plain.length + 5) * 8 < Math.min(fixedBits, fittedBits)) {
    writeStored(output, plain, false);
  } else if (fittedBits < fixedBits) {
    put(output, 0b100, 3);
    description.write(output);
    writeTokens(output, tokens, fitted);
  } else {
    put(output, 0b010, 3);
    writeTokens(output, tokens, fixed);
  }
}

export function deflate(data: Uint8Array): Uint8Array {
  const output: BitWriter = { bytes: [], pending: 0, pendingBits: 0 };
  for (const block of tokenBlocks(data)) writeBlock(output, block);
  // Terraform and OpenTofu flush the stream and then close it, and each leaves an empty block.
  writeStored(output, new Uint8Array(), false);
  writeStored(output, new Uint8Array(), true);
  return Uint8Array.from(output.bytes);
}
