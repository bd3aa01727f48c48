import { join } from "node:path";
import { localBackend } from "../../backends/mod.ts";
import { providerRequirements, walkConfig } from "../../config/mod.ts";
import type { Session } from "../../persist/mod.ts";
import { emptyState, type State } from "../../state/mod.ts";
import type { Value } from "../../values/mod.ts";
import { withEncryption } from "../backend/backend.ts";
import { stateProviders, type WorkingFolder } from "../folder/folder.ts";
import { type LockOptions, withSession } from "../session.ts";
import type { RunSetup } from "./run_setup.ts";
import { createStateFolder, type TestFolder } from "./state_folders.ts";
import { type TeardownOrder, writeTeardown } from "./teardown_file.ts";

let lastAppliedMs = 0;

/** One state of a test file. It is stored, and journaled like any other, from the first run that applies. */
export class TestState {
  /** As the last run has left it. */
  state: State = emptyState();
  /** The run whose configuration destroys the state's objects. */
  setup: RunSetup | undefined;
  order: TeardownOrder = { appliedMs: 0, uses: [] };
  #stored: TestFolder | undefined;
  readonly #folder: WorkingFolder;

  constructor(folder: WorkingFolder, stored?: TestFolder) {
    this.#folder = folder;
    this.#stored = stored;
  }

  get stored(): TestFolder | undefined {
    return this.#stored;
  }

  /** Notes that a run reads the outputs of `others`, whose objects must then outlive this state's. */
  addUses(others: readonly TestState[]): void {
    const ids = others.flatMap((other) => other === this ? [] : other.stored?.id ?? []);
    this.order = { ...this.order, uses: [...new Set([...this.order.uses, ...ids])] };
  }

  async withSession<T>(options: LockOptions, work: (session: Session) => Promise<T>): Promise<T> {
    const { path: dir } = this.#stored ??= await createStateFolder(this.#folder.dir);
    const plain = localBackend({ path: join(dir, "terraform.tfstate"), backupPath: null });
    const backend = withEncryption(plain, this.#folder.encryption);
    return await withSession({ backend, dir }, "OperationTypeTest", options, (session) => {
      this.state = session.state;
      return work(session);
    });
  }

  /** Stores how to destroy what `setup` is about to make. Call it within a session, before the apply. */
  async tearDownWith(setup: RunSetup): Promise<void> {
    const { file, run, loaded: { config, files }, earlierOutputs } = setup;
    const lasting = (values: ReadonlyMap<string, Value>): Map<string, Value> =>
      new Map([...values].filter(([name]) => !config.module.variables.get(name)?.ephemeral));
    const order = { ...this.order, appliedMs: lastAppliedMs = Math.max(Date.now(), lastAppliedMs + 1) };
    await writeTeardown(this.#stored!.path, {
      ...order,
      providers: [
        ...providerRequirements(config).map(({ provider }) => provider),
        ...stateProviders(this.state),
      ],
      path: file.path,
      run: run.name,
      workspace: this.#folder.workspace,
      files: new Map([...files, ...file.sources]),
      moduleDirs: new Map([...walkConfig(config)].map(({ path, module }) => [path.join("."), module.dir])),
      inputs: lasting(setup.inputs),
      settings: lasting(setup.values.settings),
      earlierOutputs,
    }, this.#folder.encryption?.state);
    [this.setup, this.order] = [setup, order];
  }
}
