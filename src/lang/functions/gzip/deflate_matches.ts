/**
 * Finds the matches (repeated byte sequences) for DEFLATE. Any choice of matches inflates to the same text, but a
 * resource that takes `base64gzip` is replaced when one byte differs. So each limit here has the value that gives
 * the same matches as Terraform and OpenTofu.
 */

const MIN_LENGTH = 4;
const MAX_LENGTH = 258;
const MAX_DISTANCE = 32768;
/** A match of the minimum length is used only within this distance. */
const MAX_SHORT_DISTANCE = 4096;
const MAX_CANDIDATES = 128;
/** A match this long ends the search. */
const AMPLE_LENGTH = 128;
/** If a match is shorter than this, the next position is searched for a better one. */
const DEFER_BELOW_LENGTH = 16;
const TOKENS_PER_BLOCK = 16384;
const HASH_BITS = 17;
const HASH_MULTIPLIER = 0x1e35a7bd;

export interface Match {
  readonly length: number;
  readonly distance: number;
}

/** A byte as it is, or a copy of earlier bytes. */
export type DeflateToken = number | Match;

export interface TokenBlock {
  readonly tokens: readonly DeflateToken[];
  /** The bytes that the tokens stand for, when the block may be stored without compression. */
  readonly plain?: Uint8Array;
}

/** For each position, the nearest earlier one whose next four bytes have the same hash, or -1. */
function chainPositions(data: Uint8Array): Int32Array {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const latest = new Int32Array(1 << HASH_BITS).fill(-1);
  const earlier = new Int32Array(data.length).fill(-1);
  for (let at = 0; at + MIN_LENGTH <= data.length; at++) {
    const hash = Math.imul(view.getUint32(at), HASH_MULTIPLIER) >>> (32 - HASH_BITS);
    earlier[at] = latest[hash] ?? -1;
    latest[hash] = at;
  }
  return earlier;
}

/**
 * The first byte that is still in the sliding window of Terraform and OpenTofu when they are at `position`. Their
 * window is 64 KiB, and while more input is waiting they drop its older half as soon as a match of the maximum
 * length might not fit.
 */
function windowStart(position: number, size: number): number {
  const halves = Math.min(
    Math.floor((position + MIN_LENGTH + MAX_LENGTH - 1) / MAX_DISTANCE),
    Math.floor((size - 1) / MAX_DISTANCE),
  );
  return Math.max(0, halves - 1) * MAX_DISTANCE;
}

function bestMatch(data: Uint8Array, earlier: Int32Array, position: number): Match | undefined {
  const room = Math.min(MAX_LENGTH, data.length - position);
  const oldest = Math.max(position - MAX_DISTANCE, windowStart(position, data.length));
  let best: Match | undefined;
  let toBeat = MIN_LENGTH - 1;
  let candidate = earlier[position] ?? -1;
  for (let tried = 0; tried < MAX_CANDIDATES && candidate >= oldest; tried++) {
    if (data[candidate + toBeat] === data[position + toBeat]) {
      let length = 0;
      while (length < room && data[candidate + length] === data[position + length]) length++;
      const distance = position - candidate;
      if (length > toBeat && (length > MIN_LENGTH || distance <= MAX_SHORT_DISTANCE)) {
        best = { length, distance };
        toBeat = length;
        if (length >= Math.min(AMPLE_LENGTH, room)) break;
      }
    }
    candidate = earlier[candidate] ?? -1;
  }
  return best;
}

export function* tokenBlocks(data: Uint8Array): Generator<TokenBlock> {
  const earlier = chainPositions(data);
  let tokens: DeflateToken[] = [];
  let blockStart = 0;
  let here = bestMatch(data, earlier, 0);
  for (let position = 0; position < data.length;) {
    // A token is chosen only after the next position has been searched too.
    const settledAt = position + 1;
    const next = here && here.length >= DEFER_BELOW_LENGTH ? undefined : bestMatch(data, earlier, settledAt);
    if (here && here.length >= (next?.length ?? 0)) {
      tokens.push(here);
      position += here.length;
      here = bestMatch(data, earlier, position);
    } else {
      tokens.push(data[position++] ?? 0);
      here = next;
    }
    if (tokens.length === TOKENS_PER_BLOCK || position === data.length) {
      const isHeld = blockStart >= windowStart(settledAt, data.length);
      yield { tokens, plain: isHeld ? data.subarray(blockStart, position) : undefined };
      tokens = [];
      blockStart = position;
    }
  }
}
