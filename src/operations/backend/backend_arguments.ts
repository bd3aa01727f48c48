import { quote } from "../../addresses/mod.ts";
import { diskReader, parseByName } from "../../config/mod.ts";
import { DiagnosticError, error, fail, formatRange } from "../../diagnostics/mod.ts";
import { type Body, didYouMean } from "../../hcl/mod.ts";
import { constantScope, decodeBody } from "../../lang/mod.ts";
import {
  ConversionError,
  convert,
  isMapping,
  isPrimitiveType,
  objectValue,
  stringValue,
  type Value,
} from "../../values/mod.ts";
import { type BackendSettings, partialSchema } from "./backend.ts";

/** Asks the user for the value of a backend argument. `secret` hides the answer as it is typed. */
export type AskForArgument = (name: string, secret: boolean) => Promise<string | undefined>;

type ArgumentEntries = Iterable<readonly [string, Value]>;

/** These arguments are often credentials, so an error says where it is and shows none of the text. */
function withoutSnippets<T>(step: () => T): T {
  try {
    return step();
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    throw new DiagnosticError(
      thrown.diagnostics.map(({ summary, detail, range }) =>
        error(
          "Invalid -backend-config",
          `${range ? `${formatRange(range)}: ` : ""}${summary}. ${detail ?? ""}`,
        )
      ),
    );
  }
}

function entriesOf(config: Value): ReadonlyMap<string, Value> {
  return isMapping(config) ? config.entries : new Map();
}

function decodeArguments(body: Body, { type }: BackendSettings): ArgumentEntries {
  const schema = partialSchema(type.schema);
  const decoded = entriesOf(decodeBody(body, schema, constantScope()));
  // An explicit null is kept, because it cancels what the block or an earlier file set.
  const { attributes } = body.partialContent({ attributes: [...schema.attributes.keys()] });
  return [...decoded].filter(([name, value]) => attributes.has(name) || value.kind !== "null");
}

/** As with `-var`, text is taken as it is for a string, number or bool, and as an expression otherwise. */
function decodePair(name: string, text: string, settings: BackendSettings): ArgumentEntries {
  const { attributes } = settings.type.schema;
  const attribute = attributes.get(name) ?? fail(
    "Invalid -backend-config",
    `The ${quote(settings.name)} backend has no argument ${quote(name)}.${
      didYouMean(name, attributes.keys())
    }`,
  );
  if (!isPrimitiveType(attribute.type)) {
    const source = { name: `<value for ${name}>`, text: `${name} = ${text}` };
    return withoutSnippets(() => decodeArguments(parseByName(source), settings));
  }
  try {
    return [[name, convert(stringValue(text), attribute.type)]];
  } catch (thrown) {
    if (!(thrown instanceof ConversionError)) throw thrown;
    return fail("Invalid -backend-config", `The value of ${quote(name)} must be a ${attribute.type.kind}.`);
  }
}

/** Overrides the block's arguments with each `-backend-config` in turn. Each is a file or NAME=VALUE. */
export async function withGivenArguments(
  declared: BackendSettings,
  given: readonly string[],
  dir: string,
): Promise<BackendSettings> {
  const entries = new Map(entriesOf(declared.config));
  for (const item of given) {
    const at = item.indexOf("=");
    const text = at === -1 ? await diskReader(dir).readFile(item) : item.slice(at + 1);
    const found = at === -1
      ? withoutSnippets(() => decodeArguments(parseByName({ name: item, text }), declared))
      : decodePair(item.slice(0, at).trim(), text, declared);
    for (const [name, value] of found) entries.set(name, value);
  }
  return { ...declared, config: objectValue(entries) };
}

/** Asks for the required arguments that nothing has set, or refuses if it cannot. */
export async function withRequiredArguments(
  settings: BackendSettings,
  ask: AskForArgument | undefined,
): Promise<BackendSettings> {
  const entries = new Map(entriesOf(settings.config));
  for (const [name, { required, sensitive = false }] of settings.type.schema.attributes) {
    if (!required || entries.get(name)?.kind !== "null") continue;
    const answer = await ask?.(name, sensitive) || fail(
      "Missing backend argument",
      `The ${quote(settings.name)} backend needs ${quote(name)}. Set it in the backend block, or with ` +
        `-backend-config=${name}=VALUE.`,
    );
    for (const [, value] of decodePair(name, answer, settings)) entries.set(name, value);
  }
  return { ...settings, config: objectValue(entries) };
}
