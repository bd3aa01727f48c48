/** Sends one request to AWS, and tells a fault that came before it left from one that came after. */
import { once } from "node:events";
import type { ClientRequest, IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { messageOf } from "../../diagnostics/mod.ts";
import type { ProxiedRequest } from "./http.ts";

export interface ExchangeLimits {
  /** For connecting, with the proxy's tunnel and the TLS handshake. A firewall may drop any of them in silence. */
  readonly connectMs: number;
  /** How long the connection may then be silent. Without it, only TCP ends the wait for an answer. */
  readonly silenceMs?: number;
}

/** Resolves when the request has a connection that can carry it. */
async function whenConnected(outgoing: ClientRequest): Promise<void> {
  const [socket] = await once(outgoing, "socket") as [Socket & { secureConnecting?: boolean }];
  if (socket.secureConnecting) await once(socket, "secureConnect");
  else if (socket.connecting) await once(socket, "connect");
}

function limitSilence(outgoing: ClientRequest, silenceMs: number): void {
  const giveUp = (): unknown =>
    outgoing.destroy(new Error(`the connection was silent for ${silenceMs / 1000} s`));
  const socket = outgoing.socket!.setTimeout(silenceMs).once("timeout", giveUp);
  outgoing.once("close", () => socket.off("timeout", giveUp));
}

/** Sends the request only once it is connected, so that any earlier fault proves that AWS never saw it. */
export async function exchange(
  outgoing: ClientRequest,
  body: ProxiedRequest["body"],
  { connectMs, silenceMs }: ExchangeLimits,
): Promise<IncomingMessage> {
  const answered = once(outgoing.on("error", () => {}), "response") as Promise<[IncomingMessage]>;
  if (body instanceof Readable) body.on("error", (thrown) => outgoing.destroy(thrown));
  const giveUp = (): unknown => outgoing.destroy(new Error(`no connection within ${connectMs / 1000} s`));
  const timer = setTimeout(giveUp, connectMs);
  try {
    await Promise.race([whenConnected(outgoing), answered]);
  } catch (thrown) {
    const { code } = thrown as { code?: string };
    throw Object.assign(new Error(`${messageOf(thrown)}, before the call was sent`), { code });
  } finally {
    clearTimeout(timer);
  }
  if (silenceMs !== undefined) limitSilence(outgoing, silenceMs);
  if (body instanceof Readable) body.pipe(outgoing);
  else outgoing.end(body);
  return (await answered)[0];
}
