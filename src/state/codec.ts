import { decodeState } from "./decode.ts";
import { encodeState } from "./encode.ts";
import type { State } from "./model.ts";

/** Turns a whole state into the bytes that are stored, and back. All code outside this folder goes through one. */
export interface StateCodec {
  encode(state: State): Uint8Array;
  /** For the error messages, `name` says where the bytes came from, and `advice` what to do if they are damaged. */
  decode(bytes: Uint8Array, name: string, advice?: string): State;
}

/** The unencrypted JSON that Terraform and OpenTofu read and write. */
export const plainCodec: StateCodec = { encode: encodeState, decode: decodeState };
