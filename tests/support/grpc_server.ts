/** The server's side of a gRPC call, for stand-in providers. */
import { buffer } from "node:stream/consumers";
import { decodeMessage, encodeMessage } from "../../src/providers/plugin/protobuf.ts";

/** The calls that a plugin leaves open for as long as it runs. */
const ENDLESS = ["StreamStdio", "StartStream"];

/** A method for `answerCall` that takes and gives the fields of one of `CALLS`. */
export const answering = (call, answer) => async (bytes) =>
  encodeMessage(call.response, await answer(decodeMessage(call.request, bytes)));

/** Answers a stream of `node:http2` with one of `methods`, or with an empty message if there is none. */
export async function answerCall(methods, stream, headers): Promise<void> {
  stream.on("error", () => {});
  const method = headers[":path"].split("/").at(-1);
  if (ENDLESS.includes(method)) return;
  const answer = await methods[method]?.((await buffer(stream)).subarray(5)) ?? new Uint8Array();
  if (stream.destroyed) return;
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(answer.length, 1);
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
  stream.end(Buffer.concat([prefix, answer]));
}
