/** Tells which create a call belongs to, by a tag that the provider puts in its User-Agent header. */
import type { Recorder, Recording, RecordingOptions } from "../../../gateway/mod.ts";
import {
  type BlockSchema,
  emptyObject,
  isMapping,
  isSequence,
  listValue,
  objectValue,
  STRING,
  stringValue,
  type Value,
} from "../../../values/mod.ts";
import { type Call, ownError } from "../call.ts";
import type { ProxiedResponse } from "../http.ts";
import { CreateRecording, type RecordingContext } from "./create_recording.ts";
import { withGeneratedNames } from "./generated_names.ts";

/** The running creates of one provider block. */
export interface Recordings {
  /** Answers any call of the provider. One that belongs to no create is only sent. */
  answer(call: Call): Promise<ProxiedResponse>;
  /** For traffic that any running create may have caused. None of them can then claim to have changed nothing. */
  noteUntagged(): Promise<void>;
  /** Undefined if `provider_meta`, whose schema this is, has no place for a tag. */
  recorder(schema: BlockSchema | undefined): Recorder | undefined;
}

const TAG = /\bholdfast-op\/([\w-]+)/;
/** The tag of updates and deletes. */
const EXEMPT = "none";

/** `provider_meta` with one more product for the User-Agent header, which no signature covers. */
function tagged(schema: BlockSchema, meta: Value | undefined, tag: string): Value {
  const base = meta && isMapping(meta) ? meta : emptyObject(schema);
  const entries = new Map(isMapping(base) ? base.entries : []);
  const own = entries.get("user_agent");
  const products = [...own && isSequence(own) ? own.items : [], stringValue(`holdfast-op/${tag}`)];
  return objectValue(entries.set("user_agent", listValue(STRING, products)));
}

/** Calls that fetch credentials may carry a create's tag. They are no part of it, and their answers are never stored. */
function isApiCall({ signature, action, headers }: Call): boolean {
  return (signature !== undefined || headers["x-amz-target"] !== undefined) &&
    !action?.startsWith("AssumeRole");
}

export function createRecordings(context: RecordingContext): Recordings {
  const running = new Map<string, CreateRecording>();

  function record(schema: BlockSchema, options: RecordingOptions): Recording {
    // A tag for each try, so that a late call of one try is never taken for a call of the next.
    const tag = `${options.id}-${crypto.randomUUID().slice(0, 4)}`;
    const recording = new CreateRecording(context, options);
    running.set(tag, recording);
    return {
      meta: tagged(schema, options.meta, tag),
      planned: withGeneratedNames(options.block, options.planned, recording.generated),
      stalled: recording.stalled,
      finish(): ReturnType<Recording["finish"]> {
        running.delete(tag);
        return recording.finish();
      },
    };
  }

  async function noteUntagged(): Promise<void> {
    await Promise.all(running.values().map((recording) => recording.noteUntaggedChange()));
  }

  return {
    noteUntagged,
    async answer(call: Call): Promise<ProxiedResponse> {
      const tag = TAG.exec(call.headers["user-agent"] ?? "")?.[1];
      if (!isApiCall(call) || tag === EXEMPT) return await context.send(call);
      if (tag !== undefined) {
        return await running.get(tag)?.answer(call) ??
          ownError(call, 400, "The create that made this call has ended.");
      }
      if (!call.isRead) await noteUntagged();
      return await context.send(call);
    },
    recorder: (schema: BlockSchema | undefined): Recorder | undefined =>
      schema?.attributes.has("user_agent")
        ? { record: (options) => record(schema, options), exempt: (meta) => tagged(schema, meta, EXEMPT) }
        : undefined,
  };
}
