/** The requests with which the `token` commands manage a running server's tokens. */
import { fail, messageOf } from "../diagnostics/mod.ts";
import { httpSender } from "../platform/network/http.ts";
import type { Environment } from "../platform/mod.ts";
import type { Grants } from "./access.ts";
import { isTokenName, TOKEN_NAME_RULE } from "./token_routes.ts";
import type { TokenFacts } from "./tokens.ts";

const SILENCE_MS = 30_000;
const FAILURE = "Cannot manage the server's tokens";

export class TokenClient {
  readonly #root: string;
  readonly #env: Environment;

  /** `server` is the server's URL, with any prefix that a proxy adds. */
  constructor(server: URL, env: Environment) {
    this.#root = server.origin + server.pathname.replace(/\/$/, "");
    this.#env = env;
  }

  async #call(method: string, name?: string, grants?: Grants): Promise<string> {
    if (name !== undefined && !isTokenName(name)) fail("Invalid name for a token", TOKEN_NAME_RULE);
    const token = this.#env.HOLDFAST_SERVER_TOKEN ||
      fail(FAILURE, "Set HOLDFAST_SERVER_TOKEN to the token that the server was started with.");
    const { status, headers, body } = await httpSender(this.#env, SILENCE_MS)({
      method,
      url: new URL(`${this.#root}/tokens${name === undefined ? "" : `/${name}`}`),
      headers: { authorization: `Basic ${Buffer.from(`:${token}`).toString("base64")}` },
      body: grants && Buffer.from(JSON.stringify(grants)),
    }).catch((thrown) =>
      fail(FAILURE, `${this.#root} does not answer: ${messageOf(thrown)}. Check -server.`)
    );
    const text = new TextDecoder().decode(body).trim();
    if (!headers["holdfast-protocol"]) fail(FAILURE, `What answers at ${this.#root} is not holdfast serve.`);
    if (status === 200) return text;
    if (status === 401) fail(FAILURE, `HOLDFAST_SERVER_TOKEN is not the token of ${this.#root}.`);
    if (text === "404 Not Found") {
      fail(FAILURE, `${this.#root} has no named tokens. Give the server's root URL, or upgrade the server.`);
    }
    fail(FAILURE, text);
  }

  async list(): Promise<TokenFacts[]> {
    return JSON.parse(await this.#call("GET")).tokens;
  }

  /** Returns the new token's secret. */
  async create(name: string, grants: Grants): Promise<string> {
    return JSON.parse(await this.#call("POST", name, grants)).token;
  }

  async revoke(name: string): Promise<void> {
    await this.#call("DELETE", name);
  }
}
