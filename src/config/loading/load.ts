/** Loads the root module and, recursively, every module that it calls. */
import { posix, resolve, sep } from "node:path";
import { type DefaultHost, quote } from "../../addresses/mod.ts";
import {
  type Diagnostic,
  DiagnosticError,
  error,
  fail,
  type SourceRange,
  throwIfErrors,
} from "../../diagnostics/mod.ts";
import type { Scope } from "../../lang/mod.ts";
import { pathFrom, withoutLinks } from "../../platform/mod.ts";
import type { Value } from "../../values/mod.ts";
import type { UnresolvedCall } from "../blocks/call.ts";
import { type EarlyOptions, earlyScope } from "./early_scope.ts";
import { type ConfigReader, diskReader } from "./files.ts";
import { LoadRefused, type ModuleFolder, type ReadContext, readFolder } from "./folder.ts";
import type { Config, Module, ModuleCall } from "../model.ts";
import { isLocalSource, resolveCall } from "./module_source.ts";
import { checkPassedProviders, checkProviderReferences, resolveProxies } from "../rules/provider_rules.ts";
import { checkImportProviders, checkInputs } from "../rules/tree_rules.ts";

const MAX_MODULE_DEPTH = 64;
const MAX_MODULE_CALLS = 100_000;

/** A call of a module. */
export interface ModuleRequest {
  /** The names of the calls from the root. */
  readonly path: readonly string[];
  readonly source: string;
  readonly version?: string;
  readonly range: SourceRange;
}

export interface LocalModuleRequest extends ModuleRequest {
  /** Where the source leads now, with links followed. */
  readonly dir: string;
  readonly callerDir: string;
  onWarning(diagnostic: Diagnostic): void;
}

/** Without `listFiles` and `readFile`, files come from the disk. */
export interface RootOptions extends EarlyOptions, Partial<ConfigReader> {
  /** The root module's folder, as a path from `dir`, if it is not `dir` itself. */
  readonly rootDir?: string;
  readonly defaultHost: DefaultHost;
}

export interface LoadOptions extends RootOptions {
  /**
   * The folder of a module that is not local, absolute or relative to `dir`. A module is always located before
   * those that it calls.
   */
  locateModule(request: ModuleRequest): Promise<string>;
  /**
   * The folder that `init` or a saved plan recorded for a local module, which is used even if a link has changed.
   */
  pinnedFolder?(request: LocalModuleRequest): Promise<string | undefined>;
  /** The top of the package that the call at `path` downloaded, which local sources in it may not leave. */
  packageDir?(path: readonly string[]): string;
}

interface Loaded {
  readonly warnings: Diagnostic[];
  /** The text of every file that was read, by its path from `dir`. Empty for a folder without configuration. */
  readonly files: ReadonlyMap<string, string>;
  /** Every function that the files call, and maybe names that only look like calls, as in comments. */
  readonly functionNames: Set<string>;
}

export interface LoadedConfig extends Loaded {
  readonly config: Config;
}

export interface LoadedRoot extends Loaded {
  /** Its `calls` are left empty, since their sources may depend on variables. */
  readonly module: Module;
}

interface LoadContext {
  readonly options: LoadOptions;
  readonly readContext: ReadContext;
  /** A folder that is called many times is read once. */
  readonly folders: Map<string, ModuleFolder>;
  /** The path of each local module with links followed, keyed by the path as it is written. */
  readonly realFolders: Map<string, string>;
  callCount: number;
}

/** Where a module stands in the tree. `scope` is made only for the few modules that need it. */
interface TreePosition extends Omit<Config, "module" | "children"> {
  scope(): Promise<Scope>;
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => made ??= make();
}

function createReadContext({ dir, defaultHost, listFiles, readFile }: RootOptions): ReadContext {
  const disk = diskReader(dir);
  const reader = { listFiles: listFiles ?? disk.listFiles, readFile: readFile ?? disk.readFile };
  return { reader, defaultHost, files: new Map(), functionNames: new Set(), diagnostics: [] };
}

/** A module that is called twice has each of its mistakes reported once. */
function loadResult({ diagnostics, files, functionNames }: ReadContext): Loaded {
  const keyOf = ({ summary, detail, range }: Diagnostic): string =>
    JSON.stringify([summary, detail, range?.file.name, range?.start]);
  const distinct = [...new Map(diagnostics.map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
  throwIfErrors(distinct);
  return { warnings: distinct, files, functionNames };
}

/**
 * Throws if a local source leads out of the downloaded package that it is in. It looks at the sources as they are
 * written, because following a link on the way does not count as leaving.
 */
function checkStaysInPackage(call: ModuleCall, parent: Config, options: LoadOptions): void {
  const sources = [call.source];
  let owner = parent;
  for (; owner.call && owner.parent && isLocalSource(owner.call.source); owner = owner.parent) {
    sources.unshift(owner.call.source);
  }
  const top = owner.call && options.packageDir?.(owner.path);
  if (top === undefined) return;
  const isInside = (path: string): boolean =>
    (pathFrom(options.dir, path) + sep).startsWith(resolve(top) + sep);
  if (isInside(joinFolders(owner.module.dir, ...sources)) || !isInside(owner.module.dir)) return;
  fail(
    "Local module path leaves its package",
    `${quote(call.source)} leads out of what module.${owner.path.join(".module.")} downloaded. In that ` +
      "call's source, name the whole package first, and the module's folder after \"//\".",
    call.range,
  );
}

function joinFolders(...paths: string[]): string {
  return posix.join(...paths.map((path) => path.replaceAll("\\", "/"))).replace(/(?<=.)\/$/, "");
}

/** Links are followed, so `path.module` names the real folder, and the module's own `../` starts there. */
async function localFolder(request: ModuleRequest, parent: Config, load: LoadContext): Promise<string> {
  const { options, realFolders } = load;
  const written = joinFolders(parent.module.dir, request.source);
  const dir = realFolders.get(written) ?? withoutLinks(options.dir, written);
  realFolders.set(written, dir);
  const callerDir = parent.module.dir;
  const onWarning = (diagnostic: Diagnostic): void => void load.readContext.diagnostics.push(diagnostic);
  return await options.pinnedFolder?.({ ...request, dir, callerDir, onWarning }) ?? dir;
}

async function folderOf(call: ModuleCall, parent: Config, load: LoadContext): Promise<ModuleFolder> {
  const { options, readContext, folders } = load;
  const { name, source, version, range } = call;
  const request = { path: [...parent.path, name], source, version, range };
  if (isLocalSource(source)) checkStaysInPackage(call, parent, options);
  const dir = isLocalSource(source)
    ? await localFolder(request, parent, load)
    : joinFolders(await options.locateModule(request));
  const folder = folders.get(dir) ?? await readFolder(dir, false, readContext);
  folders.set(dir, folder);
  return folder;
}

function checkLimits({ range }: UnresolvedCall, parent: Config, load: LoadContext): void {
  if (parent.path.length >= MAX_MODULE_DEPTH) {
    const detail =
      `The limit is ${MAX_MODULE_DEPTH} levels. Check whether ${parent.module.dir} calls itself.`;
    throw new LoadRefused([error("Modules are nested too deeply", detail, range)]);
  }
  if (++load.callCount > MAX_MODULE_CALLS) {
    const detail = `The limit is ${MAX_MODULE_CALLS} calls in the whole tree. Split the configuration.`;
    throw new LoadRefused([error("Too many module calls", detail, range)]);
  }
}

async function loadTree(
  shared: ModuleFolder,
  { scope, ...position }: TreePosition,
  load: LoadContext,
): Promise<Config> {
  const { options, readContext: { diagnostics } } = load;
  const folder = shared.needsScope ? shared.withScope(await scope()) : shared;
  const calls = new Map<string, ModuleCall>();
  const children = new Map<string, Config>();
  const module: Module = { ...folder.module, calls, providerBlocks: resolveProxies(folder, position.call) };
  const config: Config = { ...position, module, children };
  for (const written of folder.calls) {
    checkLimits(written, config, load);
    try {
      const call = await resolveCall(written, scope);
      calls.set(call.name, call);
      const child = await folderOf(call, config, load);
      const childScope = once(async () =>
        earlyScope(child, options, { inputs: call.inputs, scope: await scope() })
      );
      const path = [...position.path, call.name];
      children.set(call.name, await loadTree(child, { path, parent: config, call, scope: childScope }, load));
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError) || thrown instanceof LoadRefused) throw thrown;
      diagnostics.push(
        ...thrown.diagnostics.map((found) => ({ ...found, range: found.range ?? written.range })),
      );
    }
  }
  if (folder.complete) {
    checkInputs(config, diagnostics);
    checkPassedProviders(config, folder, options.defaultHost, diagnostics);
    checkProviderReferences(config, diagnostics);
    checkImportProviders(config, diagnostics);
  }
  return config;
}

/**
 * Loads the module in `dir`, or else the one in `moduleDir`, and all that it calls. Throws a `DiagnosticError` with
 * every mistake found.
 */
export async function loadConfig(options: LoadOptions, moduleDir?: string): Promise<LoadedConfig> {
  const readContext = createReadContext(options);
  const root = await readFolder(moduleDir ?? options.rootDir ?? ".", moduleDir === undefined, readContext);
  const position: TreePosition = { path: [], scope: once(() => earlyScope(root, options)) };
  const load: LoadContext = {
    options,
    readContext,
    folders: new Map(),
    realFolders: new Map(),
    callCount: 0,
  };
  const config = await loadTree(root, position, load);
  return { config, ...loadResult(readContext) };
}

/** Loads the root module alone, for commands that need only the backend and the variables. */
export async function loadRootModule(options: RootOptions): Promise<LoadedRoot> {
  const readContext = createReadContext(options);
  const { module } = await readFolder(options.rootDir ?? ".", true, readContext);
  return { module, ...loadResult(readContext) };
}

/**
 * Loads the module in `moduleDir` with its `calls`, and none of the modules that those name. It is read as a called
 * module, whose rules are the more lenient. `valuesOf` is asked for its variables only if something needs them.
 */
export async function loadModuleAlone(
  options: RootOptions,
  moduleDir: string,
  valuesOf: (module: Module) => Promise<ReadonlyMap<string, Value>>,
): Promise<LoadedConfig> {
  const readContext = createReadContext(options);
  const read = await readFolder(moduleDir, false, readContext);
  const scope = once(async () => {
    const values = await valuesOf(read.module);
    return await earlyScope(read, { ...options, variables: ({ name }) => values.get(name) });
  });
  const folder = read.needsScope ? read.withScope(await scope()) : read;
  const loaded = loadResult(readContext);
  const calls = new Map<string, ModuleCall>();
  for (const written of folder.calls) calls.set(written.name, await resolveCall(written, scope));
  return { config: { path: [], module: { ...folder.module, calls }, children: new Map() }, ...loaded };
}
