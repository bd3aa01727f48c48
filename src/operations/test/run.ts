/** Carries out one `run` block: its plan, its apply, and its assertions. */
import { type Diagnostic, diagnosticsOf, error, isError, warning } from "../../diagnostics/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { createPlan } from "../../plan/mod.ts";
import { isMockObject } from "../../providers/mock/mod.ts";
import { loadSchemas } from "../../runtime/mod.ts";
import { type State, storedObjects } from "../../state/mod.ts";
import type { Value } from "../../values/mod.ts";
import { stateProviders } from "../folder/folder.ts";
import { applyPlan } from "../run/apply.ts";
import { shownPlan } from "../show.ts";
import { ASSERTION_FAILED, checkAssertions, UNKNOWN_CONDITION } from "./assertions.ts";
import { compareFailures, isCheckFailure, MISSING_FAILURE } from "./expected_failures.ts";
import type { RunResult } from "./results.ts";
import { type MockOptions, RunMocks } from "./run_mocks.ts";
import { openRunEngine, quietOptions, type RunSetup, type TestContext } from "./run_setup.ts";
import type { TestState } from "./test_state.ts";

export interface TestRunOutcome extends Pick<RunResult, "status" | "diagnostics" | "shown"> {
  readonly outputs?: ReadonlyMap<string, Value>;
}

interface Attempt extends TestRunOutcome {
  /** Nothing was changed, and the result could be another if mocked values were known in the plan. */
  readonly isUndecided?: boolean;
}

/** The errors that an unknown value can cause. */
const UNDECIDED: readonly string[] = [
  UNKNOWN_CONDITION,
  MISSING_FAILURE,
  ...["count", "for_each", "enabled"].map((name) => `Invalid ${name} argument`),
];

/** An apply's advice about these is for a state that stays. The teardown says what becomes of a test's. */
const SUPERSEDED: readonly string[] = ["Interrupted", "Some creates are in doubt"];

async function shownState({ source }: TestContext, state: State): Promise<RunResult["shown"]> {
  return { kind: "state", state, schemas: await loadSchemas(source, stateProviders(state)) };
}

/** A run that mocks the provider of a real object could not destroy it, so the teardown stays with an earlier run. */
function hidesRealObject(mocks: RunMocks, state: State): boolean {
  return storedObjects(state).some(({ address, provider, object }) =>
    address.mode === "managed" && mocks.isMocked(provider) && !isMockObject(object)
  );
}

function statusOf(diagnostics: readonly Diagnostic[], isApplied: boolean): TestRunOutcome["status"] {
  const errors = diagnostics.filter(isError);
  const isWrongResult = ({ summary }: Diagnostic): boolean =>
    summary === ASSERTION_FAILED || (isApplied && summary === MISSING_FAILURE);
  return errors.length === 0 ? "pass" : errors.every(isWrongResult) ? "fail" : "error";
}

function failedPlanOfApply({ run, loaded }: RunSetup, found: readonly Diagnostic[]): Diagnostic[] {
  const { unexpected } = compareFailures(found, run.expectedFailures, loaded.config.module);
  const detail =
    "The failure was expected, but it keeps the run from applying. To test it, set command = plan.";
  return unexpected.length < found.length
    ? [warning("Expected failure while planning", detail, run.range), ...found]
    : [...found];
}

/** `session` is set for a run that applies. */
async function attemptRun(
  context: TestContext,
  setup: RunSetup,
  target: TestState,
  session: Session | undefined,
  during: MockOptions["during"],
): Promise<Attempt> {
  const { run, inputs: variables, loaded, loaded: { config: { module } } } = setup;
  let found: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  const options = quietOptions(context, context.abort, warnings);
  const mocks = new RunMocks(setup, target.state, { during });
  await using opened = await openRunEngine(context, loaded, mocks, options);
  const keepErrors = (thrown: unknown): undefined => void found.push(...diagnosticsOf(thrown));
  const planning = {
    ...run.planOptions,
    state: target.state,
    inDoubt: session?.inDoubt ?? [],
    variables,
    excludes: [],
  };
  const plan = await createPlan(opened.engine, planning).catch(keepErrors);
  found.unshift(...warnings.splice(0));
  const planWalk = mocks.walk!;
  const isApplied = session !== undefined && plan !== undefined;
  const ended = (diagnostics: Diagnostic[], rest?: Partial<TestRunOutcome>): Attempt => ({
    ...rest,
    status: statusOf(diagnostics, isApplied),
    diagnostics,
    isUndecided: !isApplied && mocks.hasDeferredValues &&
      diagnostics.some(({ summary }) => UNDECIDED.includes(summary)),
  });

  // The checks of a run that applies count only once it has applied.
  if (session && plan?.mode !== "refresh-only") found = found.filter((each) => !isCheckFailure(each, module));
  if (session && !plan) return ended(failedPlanOfApply(setup, found));
  if (session && plan) {
    if (!hidesRealObject(mocks, target.state)) await target.tearDownWith(setup);
    // An engine gives each warning once, so the apply needs another to report a check that the plan has reported.
    await applyPlan(plan, { ...opened, engine: { ...opened.engine } }, session, options, {
      keepProviders: true,
    }).catch(keepErrors);
    found.unshift(...warnings.splice(0));
    target.state = session.state;
  }

  const { unexpected, missing } = compareFailures(found, run.expectedFailures, module);
  if (unexpected.some(isError)) return ended(unexpected);
  const state: State = session ? session.state : plan?.priorState ?? target.state;
  const walk = plan?.mode === "refresh-only" ? planWalk : mocks.walk!;
  const { outputs, diagnostics } = await checkAssertions(walk, setup, state, plan);
  const show = (): Promise<RunResult["shown"]> | undefined =>
    session ? shownState(context, state) : plan && shownPlan(plan, loaded.config, context.source);
  const shown = context.verbose ? await show() : undefined;
  return ended([...unexpected, ...missing, ...diagnostics], { outputs, shown });
}

/**
 * In a plan, Terraform leaves a mock's computed values unknown, and OpenTofu knows them. Test files rely on either,
 * so a run is planned in Terraform's way, and again in OpenTofu's if unknown values leave it undecided.
 */
async function decideRun(
  context: TestContext,
  setup: RunSetup,
  target: TestState,
  session?: Session,
): Promise<Attempt> {
  const isForOpenTofu = /\.tofutest\.\w+$/.test(setup.file.path);
  const first = await attemptRun(context, setup, target, session, isForOpenTofu ? "plan" : "apply");
  if (!first.isUndecided || context.abort.graceful.aborted) return first;
  const second = await attemptRun(context, setup, target, session, "plan");
  return second.status === "error"
    ? { ...second, diagnostics: [...first.diagnostics, ...second.diagnostics] }
    : second;
}

/** Never rejects. `setUp` may throw, which ends the run with an error. */
export async function executeRun(
  context: TestContext,
  setUp: () => RunSetup,
  target: TestState,
): Promise<TestRunOutcome> {
  const warnings: Diagnostic[] = [];
  const outcome = await Promise.try(() => {
    const setup = setUp();
    if (setup.run.command === "plan") return decideRun(context, setup, target);
    const options = quietOptions(context, context.abort, warnings);
    return target.withSession(options, (session) => decideRun(context, setup, target, session));
  }).catch((thrown): TestRunOutcome => ({ status: "error", diagnostics: diagnosticsOf(thrown) }));
  const all = [...warnings, ...outcome.diagnostics];
  const diagnostics = all.filter(({ summary }) => !SUPERSEDED.includes(summary));
  if (all.some(({ summary }) => summary === "Interrupted")) {
    diagnostics.push(
      error("Test interrupted", `The run was stopped early (${context.abort.graceful.reason}).`),
    );
  }
  return { ...outcome, diagnostics };
}
