import type { PlainRequest } from "../service.ts";
import type { DescribeLookup } from "./lookups.ts";

/** Only calls of this version are merged, since the replies of another may have other elements. */
const API_VERSION = "2016-11-15";
/** AWS's limit, for all the filters of a call together. */
const MAX_FILTER_VALUES = 200;

/** Only such ids join a batch. Any other might be a wildcard in a filter, or have the whole batch refused. */
export function isWellFormedId(id: unknown): id is string {
  return typeof id === "string" && /^(tgw-)?[a-z]+-([0-9a-f]{8}|[0-9a-f]{17})$/.test(id);
}

/** The parameters of a Describe call in the form that the SDKs send. Undefined for any other request. */
export function readDescribe(request: PlainRequest): URLSearchParams | undefined {
  if (request.method !== "POST" || request.path !== "/" || request.query !== "") return undefined;
  const parameters = new URLSearchParams(request.body);
  const actions = parameters.getAll("Action");
  return actions.length === 1 && actions[0]!.startsWith("Describe") ? parameters : undefined;
}

/** The ids that a call asks about, if it has this lookup's form and not one parameter more. */
export function idsAsked(lookup: DescribeLookup, parameters: URLSearchParams): string[] | undefined {
  if (parameters.get("Action") !== lookup.action || parameters.get("Version") !== API_VERSION) {
    return undefined;
  }
  const filters = new Map<string, string | null>();
  for (let n = 1; parameters.has(`Filter.${n}.Name`); n++) {
    const name = parameters.get(`Filter.${n}.Name`)!;
    if (filters.has(name)) return undefined;
    filters.set(name, parameters.get(`Filter.${n}.Value.1`));
  }
  const where = Object.entries(lookup.where ?? {});
  if (where.some(([name, value]) => filters.get(name) !== value)) return undefined;
  const alongside = Object.entries(lookup.alongside ?? {});
  if (alongside.some(([name, value]) => parameters.get(name) !== value)) return undefined;

  const ids = lookup.parameter ? readList(parameters, lookup.parameter) : [filters.get(lookup.filter!)];
  const parameterCount = 2 + alongside.length + 2 * where.length + (lookup.parameter ? ids.length : 2);
  const isExact = parameters.size === parameterCount && new Set(ids).size === ids.length;
  const isCountAllowed = ids.length === 1 || (ids.length > 1 && lookup.takesSeveral);
  return isExact && isCountAllowed && ids.every(isWellFormedId) ? ids : undefined;
}

function readList(parameters: URLSearchParams, name: string): string[] {
  const values: string[] = [];
  for (let n = 1; parameters.has(`${name}.${n}`); n++) values.push(parameters.get(`${name}.${n}`)!);
  return values;
}

export function maxIds(lookup: DescribeLookup): number {
  return MAX_FILTER_VALUES - Object.keys(lookup.where ?? {}).length;
}

/** The merged call. It sets no page size: AWS allows none beside ids, and a filter of ids already bounds the reply. */
export function batchBody(
  lookup: DescribeLookup,
  ids: readonly string[],
  nextToken: string | undefined,
): string {
  const body = new URLSearchParams({
    Action: lookup.action,
    Version: API_VERSION,
    ...lookup.alongside,
    ...lookup.batchParameters,
  });
  const addList = (name: string, values: readonly string[]): void =>
    values.forEach((value, index) => body.append(`${name}.${index + 1}`, value));

  const filters = Object.entries(lookup.where ?? {}).map(([name, value]) => ({ name, values: [value] }));
  if (lookup.filter) filters.unshift({ name: lookup.filter, values: [...ids] });
  else addList(lookup.parameter!, ids);
  filters.forEach(({ name, values }, index) => {
    body.append(`Filter.${index + 1}.Name`, name);
    addList(`Filter.${index + 1}.Value`, values);
  });
  if (nextToken !== undefined) body.append("NextToken", nextToken);
  return body.toString();
}
