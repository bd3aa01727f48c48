/** Gets credentials from a program, by the `ExecCredential` protocol of `client.authentication.k8s.io`. */
import { messageOf } from "../../diagnostics/mod.ts";
import { type Child, type ChildEnvironment, type Environment, startChild } from "../../platform/mod.ts";
import { type ClusterCredentials, refuseLogIn } from "./credentials.ts";

export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: ChildEnvironment;
  readonly interactiveMode?: string;
  readonly installHint?: string;
  /** The kubeconfig's description of the cluster, if the plugin asks for it. */
  readonly cluster?: object;
}

interface ExecCredential {
  readonly apiVersion?: string;
  readonly status?: {
    readonly token?: string;
    readonly clientCertificateData?: string;
    readonly clientKeyData?: string;
    readonly expirationTimestamp?: string;
  };
}

const API_VERSIONS = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

/** Long enough to log in with a browser. A plugin that hangs in the middle of a run holds up every request. */
const TIME_LIMIT_MS = 300_000;

function parseOutput(output: string): ExecCredential {
  try {
    return JSON.parse(output) ?? {};
  } catch {
    // The parser's message would quote the output, which may hold a token.
    return {};
  }
}

/** The plugin's standard error is shown as it comes, since it may ask the user to open a log-in page. */
export async function runExecPlugin(
  plugin: ExecPlugin,
  dir: string,
  env: Environment,
): Promise<ClusterCredentials> {
  const { apiVersion, command, args, interactiveMode, installHint, cluster } = plugin;
  const refuse = (problem: string): never => refuseLogIn(`The exec plugin "${command}" ${problem}`);
  if (!API_VERSIONS.includes(apiVersion)) {
    refuse(`has the API version "${apiVersion}". It must be ${API_VERSIONS.join(" or ")}.`);
  }
  const interactive = interactiveMode !== "Never" && Deno.stdin.isTerminal();
  if (interactiveMode === "Always" && !interactive) refuse("needs a terminal as standard input.");
  const info = JSON.stringify({ kind: "ExecCredential", apiVersion, spec: { interactive, cluster } });
  const childEnv = { ...env as ChildEnvironment, ...plugin.env, KUBERNETES_EXEC_INFO: info };
  await using stack = new AsyncDisposableStack();
  const urgent = AbortSignal.timeout(TIME_LIMIT_MS);
  let child: Child;
  try {
    child = stack.use(startChild({ program: command, args, cwd: dir, env: childEnv, interactive, urgent }));
  } catch (thrown) {
    return refuse(`cannot be started: ${messageOf(thrown)}.${installHint ? `\n\n${installHint}` : ""}`);
  }
  // A browser or an agent that the plugin started may keep this pipe open, so its end is not awaited.
  void child.stderr.pipeTo(new WritableStream({ write: (text) => void process.stderr.write(text) }));
  const [output, { success, code }] = await Promise.all([new Response(child.stdout).text(), child.status]);
  if (!success) refuse(urgent.aborted ? "gave no answer for five minutes." : `ended with status ${code}.`);
  const answer = parseOutput(output);
  if (answer.apiVersion !== apiVersion) refuse(`did not print an ExecCredential of ${apiVersion}.`);
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = answer.status ?? {};
  if (!token && !(cert && key)) refuse("gave neither a token nor a certificate with its key.");
  return { token, cert, key, expiresMs: Date.parse(expirationTimestamp ?? "") || Infinity };
}
