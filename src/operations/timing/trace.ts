/** Writes a recording in Chrome's trace event format, which Perfetto opens. */
import { formatObject } from "../../addresses/mod.ts";
import { Heap } from "../../graph/mod.ts";
import type { RecordedTimes, Span, StepSpan } from "./recorder.ts";
import { slotWaits } from "./report.ts";

type TraceEvent = Readonly<Record<string, unknown>>;

/** A row of the viewer. The format calls it a thread, and a group of rows a process. */
interface Track {
  readonly pid: number;
  readonly tid: number;
}

const FORMAT_VERSION = 1;
const [RUN, STEPS, THROTTLING] = [1, 2, 3];
/** The viewer takes a thread's id to be unique among all processes. */
const TRACKS_PER_PROCESS = 1_000_000;

function microseconds(ms: number): number {
  return Math.round(ms * 1000);
}

function trackOf(pid: number, row: number): Track {
  return { pid, tid: pid * TRACKS_PER_PROCESS + row };
}

function trackName(track: Track, name: string): TraceEvent {
  return { ph: "M", name: "thread_name", ...track, args: { name } };
}

function slice(track: Track, cat: string, name: string, { startMs, endMs }: Span, args?: object): TraceEvent {
  const ts = microseconds(startMs);
  return { ph: "X", cat, name, ...track, ts, dur: microseconds(endMs) - ts, args };
}

function* stepSlices(track: Track, span: StepSpan): Iterable<TraceEvent> {
  const { step, queuedMs, startMs, isLimited, outcome } = span;
  yield slice(track, step.action, `${step.action} ${formatObject(step)}`, span, {
    waited_ms: Math.round(startMs - queuedMs),
    ...isLimited && { limited: true },
    outcome,
  });
  for (const each of span.backoffs) {
    yield slice(track, "wait", each.isThrottled ? "throttled" : "retry", each);
  }
}

/** Spreads spans over as few rows as hold them without overlap, since the slices of one row must nest. */
function* inRows<T extends Span>(
  pid: number,
  rowName: string,
  spans: readonly T[],
  draw: (track: Track, span: T) => Iterable<TraceEvent>,
): Iterable<TraceEvent> {
  const busy = new Heap<{ row: number; endMs: number }>((a, b) => a.endMs < b.endMs);
  let rows = 0;
  for (const span of spans.toSorted((a, b) => a.startMs - b.startMs)) {
    const isNew = (busy.peek()?.endMs ?? Infinity) > span.startMs;
    const row = isNew ? ++rows : busy.pop()!.row;
    if (isNew) yield trackName(trackOf(pid, row), `${rowName} ${row}`);
    busy.push({ row, endMs: span.endMs });
    yield* draw(trackOf(pid, row), span);
  }
}

function* waitingCounter(steps: readonly StepSpan[]): Iterable<TraceEvent> {
  const moves = slotWaits(steps).flatMap((
    { startMs, endMs },
  ) => [{ atMs: startMs, by: 1 }, { atMs: endMs, by: -1 }]);
  let waiting = 0;
  for (const { atMs, by } of moves.sort((a, b) => a.atMs - b.atMs)) {
    waiting += by;
    yield { ph: "C", name: "Waiting for a slot", pid: RUN, ts: microseconds(atMs), args: { steps: waiting } };
  }
}

function* traceEvents({ endMs, phases, throttled }: RecordedTimes): Iterable<TraceEvent> {
  for (const [pid, name] of [[RUN, "Run"], [STEPS, "Steps"], [THROTTLING, "Throttled calls"]]) {
    yield { ph: "M", name: "process_name", pid, args: { name } };
  }
  const [overview, critical] = [trackOf(RUN, 1), trackOf(RUN, 2)];
  yield trackName(overview, "Phases");
  yield trackName(critical, "Critical path");
  yield slice(overview, "phase", "holdfast", { startMs: 0, endMs });
  for (const phase of phases) {
    yield slice(overview, "phase", phase.phase, phase);
    for (const step of phase.criticalPath) {
      for (const wait of slotWaits([step])) yield slice(critical, "wait", "waiting for a slot", wait);
      yield* stepSlices(critical, step);
    }
  }
  const steps = phases.flatMap((phase) => phase.steps);
  yield* waitingCounter(steps);
  yield* inRows(STEPS, "Slot", steps, stepSlices);
  yield* inRows(THROTTLING, "Call", throttled, (track, wait) => [slice(track, "wait", wait.call, wait)]);
}

export function encodeTrace(recording: RecordedTimes): string {
  const events = Array.from(traceEvents(recording), (event) => JSON.stringify(event)).join(",\n");
  return `{"traceEvents":[\n${events}\n],"otherData":{"holdfast_trace_version":${FORMAT_VERSION}}}\n`;
}
