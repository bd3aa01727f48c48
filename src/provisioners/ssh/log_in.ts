/** Makes one SSH connection over a socket that is already open. */
import type { Duplex } from "node:stream";
import { messageOf } from "../../diagnostics/mod.ts";
import { formatAddress } from "../../platform/network/address.ts";
import { agentIdentities, type AgentSettings } from "./agent.ts";
import { type AuthHandler, authHandler } from "./authentication.ts";
import { readCertificate } from "./certificate.ts";
import { hostKeyAlgorithms, hostKeyProblem } from "./host_key.ts";
import { allowHostCertificates, type Client, createClient, publicKeyExchange } from "./library.ts";
import type { Hop } from "./settings.ts";

/** A server that is silent for two minutes counts as gone. */
const KEEPALIVE = { keepaliveInterval: 10_000, keepaliveCountMax: 12 } as const;

class UntrustedCertificate extends Error {}

async function handshake(
  socket: Duplex,
  hop: Hop,
  agent: AgentSettings | undefined,
  withCertificates: boolean,
  signal: AbortSignal,
): Promise<Client> {
  const { promise, resolve, reject } = Promise.withResolvers<Client>();
  let agentNote = "";
  const fromAgent = agent === undefined ? [] : await agentIdentities(agent, signal).catch((thrown) => {
    agentNote = `, and the SSH agent does not work (${messageOf(thrown)})`;
    return [];
  });
  if (socket.destroyed) throw new Error(`${formatAddress(hop)} closed the connection`);
  const client = createClient();
  client.on("ready", () => resolve(client));
  client.on("close", () => reject(new Error(`${formatAddress(hop)} closed the connection`)));
  client.on("change password", () => reject(new Error(`the password of ${hop.user} has expired`)));
  client.on("error", ({ level, message }: Error & { level?: string }) => {
    const where = `${hop.user}@${formatAddress(hop)}`;
    const problem = level === "client-authentication"
      ? `SSH authentication failed (${where}): the server accepted no key or password${agentNote}`
      : `SSH connection failed (${where}): ${message}`;
    reject(new Error(problem));
  });
  client.connect({
    ...KEEPALIVE,
    sock: socket,
    username: hop.user,
    agent: agent?.socket,
    readyTimeout: 0,
    algorithms: { serverHostKey: hostKeyAlgorithms(hop.hostKeys, withCertificates) },
    hostVerifier(shown: Buffer): boolean {
      const problem = hop.hostKeys.length > 0 ? hostKeyProblem(shown, hop.host, hop.hostKeys) : undefined;
      if (problem === undefined) return true;
      reject(
        new (readCertificate(shown) ? UntrustedCertificate : Error)(`${formatAddress(hop)}: ${problem}`),
      );
      return false;
    },
    authHandler: (...[methods, , next]: [string[] | null, boolean, Parameters<AuthHandler>[1]]): void =>
      nextAttempt(methods, next),
  });
  allowHostCertificates(client);
  const nextAttempt: AuthHandler = authHandler(hop, fromAgent, publicKeyExchange(client));
  return await promise;
}

/** Checks the server's key and logs in. The caller closes the sockets, also after a failure. */
export async function logIn(
  open: () => Promise<Duplex>,
  hop: Hop,
  agent: AgentSettings | undefined,
  signal: AbortSignal,
): Promise<Client> {
  try {
    return await handshake(await open(), hop, agent, hop.hostKeys.length > 0, signal);
  } catch (thrown) {
    if (!(thrown instanceof UntrustedCertificate)) throw thrown;
    // The server may have a trusted key of another type than the one in its certificate.
    return await handshake(await open(), hop, agent, false, signal).catch((second) => {
      throw /host key mismatch/.test(messageOf(second)) ? thrown : second;
    });
  }
}
