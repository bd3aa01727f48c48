/**
 * The names, labels and annotations of the Secrets of one state. docs/formats.md describes them, and every later
 * release must read what any release wrote.
 */
import { fail } from "../../diagnostics/mod.ts";
import { sha256 } from "../../platform/mod.ts";
import { type KubeObject, type Namespace, Resources } from "./api.ts";

export interface Secret extends KubeObject {
  /** Each value is Base64. */
  readonly data?: Readonly<Record<string, string>>;
}

type Labels = Readonly<Record<string, string>>;

/** The Secret in which Terraform and OpenTofu keep the state of one workspace. */
export interface StateSecret {
  readonly name: string;
  /** The labels by which they find it. */
  readonly selector: Labels;
  /** All labels of the state and of its Lease. */
  readonly labels: Labels;
}

/** What holdfast notes on each Secret that it writes. */
export interface WriteNote {
  readonly key: string;
  /** Random, and the same on all Secrets of one write. */
  readonly id: string;
  /** The size of the object before it was compressed. */
  readonly size: number;
  /** How many Secrets the object takes. */
  readonly chunks: number;
  /** The SHA-256 of the first chunk. */
  readonly digest: string;
  /** The tag of the object that this write replaces, or null if it creates the object. */
  readonly over: string | null;
  readonly metadata?: Readonly<Record<string, string>>;
}

/** The most data that Kubernetes allows in a Secret. */
export const CHUNK_BYTES: number = 1 << 20;
const FORMAT_VERSION = 1;
const NOTE = "holdfast/write";
const [SUFFIX_LABEL, WORKSPACE_LABEL] = ["tfstateSecretSuffix", "tfstateWorkspace"];
const MAX_LABEL_LENGTH = 63;
const LABEL_TEXT = /^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;
const MAX_DNS_LENGTH = 253;
/** Leaves room for the id and number of a chunk, within the 253 characters of a name. */
const MAX_NAME_LENGTH = 225;
const DNS_NAME = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;

/** Whether a workspace's name or a suffix can be both a label's value and a part of a Secret's name. */
function isUsableName(text: string): boolean {
  return text.length <= MAX_LABEL_LENGTH && DNS_NAME.test(text);
}

/** The API server would find a bad label only at the first write that has it, which may be that of the state. */
function requireValidLabels(labels: Labels): void {
  for (const [key, value] of Object.entries(labels)) {
    const [, prefix, name = ""] = /^(?:([^/]*)\/)?([^/]*)$/.exec(key) ?? [];
    const hasValidPrefix = prefix === undefined || (prefix.length <= MAX_DNS_LENGTH && DNS_NAME.test(prefix));
    if (hasValidPrefix && LABEL_TEXT.test(name) && (value === "" || LABEL_TEXT.test(value))) continue;
    fail(
      'Invalid "labels"',
      `Kubernetes does not allow the label ${
        JSON.stringify(`${key}=${value}`)
      }. Its name and its value may each ` +
        `have ${MAX_LABEL_LENGTH} letters, digits, hyphens, underscores and dots, with a letter or digit at each ` +
        "end. A domain and a slash may come before the name.",
    );
  }
}

export function stateSecret(workspace: string, suffix: string, extraLabels: Labels): StateSecret {
  for (const [what, text] of [['"secret_suffix"', suffix], ["workspace name", workspace]] as const) {
    if (isUsableName(text)) continue;
    fail(
      `Invalid ${what}`,
      `${
        JSON.stringify(text)
      } cannot be a part of a Secret's name and labels. Use up to ${MAX_LABEL_LENGTH} ` +
        "lower-case letters, digits, hyphens and dots, with a letter or digit at each end.",
    );
  }
  requireValidLabels(extraLabels);
  const selector = { tfstate: "true", [SUFFIX_LABEL]: suffix, [WORKSPACE_LABEL]: workspace };
  const labels = { "app.kubernetes.io/managed-by": "terraform", ...extraLabels, ...selector };
  return { name: `tfstate-${workspace}-${suffix}`, selector, labels };
}

/** The workspaces that have a state, in order. */
export async function listWorkspaces(namespace: Namespace, suffix: string): Promise<string[]> {
  const found = await new Resources(namespace, "secrets").list({ tfstate: "true", [SUFFIX_LABEL]: suffix });
  return [...new Set(found.flatMap(({ metadata }) => metadata.labels?.[WORKSPACE_LABEL] ?? []))].sort();
}

/** The workspace `a-b` with the suffix `c` has the same Secret as the workspace `a` with the suffix `b-c`. */
export function requireOwnState(
  { metadata: { name, labels = {} } }: Secret,
  { selector }: StateSecret,
): void {
  const other = [WORKSPACE_LABEL, SUFFIX_LABEL].find((label) =>
    labels[label] && labels[label] !== selector[label]
  );
  if (!other) return;
  fail(
    "The Secret belongs to another state",
    `The Secret ${name} has the label ${other}=${labels[other]}, not ${selector[other]}. Choose another ` +
      'workspace name or "secret_suffix". If it is a copy that should be this state, correct its labels.',
  );
}

/** The labels by which holdfast finds its own Secrets. Terraform and OpenTofu look for none of them. */
export function ownSelector(state: StateSecret, role: "object" | "chunk"): Labels {
  return { "holdfast/state": sha256(state.name).slice(0, 32), "holdfast/role": role };
}

/** The user's labels stay, since a cluster's policy may demand them of every Secret. */
export function ownLabels(state: StateSecret, role: "object" | "chunk"): Labels {
  const kept = Object.entries(state.labels).filter(([label]) => !(label in state.selector));
  return { ...Object.fromEntries(kept), ...ownSelector(state, role) };
}

export function secretName(key: string): string {
  const name = key.replaceAll("/", ".");
  return name.length <= MAX_NAME_LENGTH && DNS_NAME.test(name) ? name : `holdfast.${sha256(key)}`;
}

/** The Secret with a chunk after the first. Its name is never used again. */
export function chunkName({ key, id }: WriteNote, number: number): string {
  return `${secretName(key)}.${id}.${number}`;
}

/** The Secret in which Terraform expects a chunk after the first. */
export function partName(state: StateSecret, number: number): string {
  return `${state.name}-part-${number}`;
}

export function dataOf({ data }: Secret): Uint8Array {
  return Uint8Array.fromBase64(data?.tfstate ?? "");
}

/** Builds the Secret that replaces `old`. What others have added to that, such as a finalizer, stays. */
export function secretWith(old: Secret, labels: Labels, note: WriteNote, chunk: Uint8Array): Secret {
  const annotations = {
    ...old.metadata.annotations,
    encoding: "gzip",
    [NOTE]: JSON.stringify({ version: FORMAT_VERSION, ...note }),
  };
  return {
    ...old,
    metadata: { ...old.metadata, labels: { ...old.metadata.labels, ...labels }, annotations },
    data: { ...old.data, tfstate: chunk.toBase64() },
  };
}

export function noteOn({ metadata: { name, annotations } }: KubeObject): WriteNote | undefined {
  const text = annotations?.[NOTE];
  if (text === undefined) return undefined;
  try {
    const note = JSON.parse(text) as WriteNote & { readonly version: unknown };
    if (note.version === FORMAT_VERSION) return note;
  } catch {
    // Refused below, like a version that is not known.
  }
  return fail(
    "A Secret cannot be read",
    `The annotation ${NOTE} of the Secret ${name} is not of version ${FORMAT_VERSION}. Nothing was changed. ` +
      "If a later holdfast wrote it, use that release.",
  );
}

/** The first Secret of an object, whose replacement decides a write. */
export interface HeadSecret {
  readonly secret: Secret;
  readonly chunk: Uint8Array;
  /** Undefined if Terraform or OpenTofu wrote the data. */
  readonly note: WriteNote | undefined;
  /**
   * Unlike the `resourceVersion`, it stays the same when a controller only adds a label. Null for a Secret without
   * data, which is no object. Terraform and OpenTofu create one just before they store their first state.
   */
  readonly tag: string | null;
}

export function headOf(secret: Secret): HeadSecret {
  const chunk = dataOf(secret);
  const digest = sha256(chunk);
  const found = noteOn(secret);
  // Terraform and OpenTofu replace the data and keep the annotations.
  const note = found?.digest === digest ? found : undefined;
  return {
    secret,
    chunk,
    note,
    tag: secret.data?.tfstate === undefined && !found ? null : note?.id ?? digest,
  };
}
