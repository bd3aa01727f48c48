type AnyFunction = (...args: never[]) => unknown;

/**
 * Stands in for the function `name` of a module, and loads the module at the first call. Each module that a
 * run does not load saves it about a quarter of a millisecond, and there are hundreds.
 */
export function deferred<Name extends string, Module extends Record<Name, AnyFunction>>(
  load: () => Promise<Module>,
  name: Name,
): (...args: Parameters<Module[Name]>) => Promise<Awaited<ReturnType<Module[Name]>>> {
  return async (...args): Promise<Awaited<ReturnType<Module[Name]>>> =>
    await (await load())[name](...args) as Awaited<ReturnType<Module[Name]>>;
}
