import type { ChangeHint, ObjectHint } from "../../../gateway/mod.ts";
import {
  type PlainRequest,
  type PlainResponse,
  type Service,
  type ServiceContext,
  sharedReads,
} from "../service.ts";
import { bareZoneId, normalName } from "./names.ts";
import { RECORD_TYPE } from "./resource_types.ts";
import { elementText } from "./xml.ts";
import { ZoneChanges } from "./zone_changes.ts";
import { ZoneLookups } from "./zone_lookups.ts";

const API_PATH = /^\/2013-04-01\/(hostedzone|change)\/([^/]+)(\/rrset\/?)?$/;

interface Zone {
  readonly changes: ZoneChanges;
  readonly lookups: ZoneLookups;
  /** From GetHostedZone, which the provider calls before it reads or changes a record. */
  details?: { readonly name: string; readonly recordCount: number };
}

export function createRoute53Service(context: ServiceContext): Service {
  const { upstream, freshness, graceful } = context;
  const zones = new Map<string, Zone>();
  const zoneOfChange = new Map<string, Zone>();
  const zoneReads = sharedReads(context, () => freshness.hasChanged());
  // A change's status moves on by itself, so no answer is ever kept.
  const polls = sharedReads(context, () => true);
  graceful.addEventListener("abort", () => zones.forEach((zone) => zone.changes.interrupt()), { once: true });

  function zoneOf(zoneId: string): Zone {
    const id = bareZoneId(zoneId);
    const zone: Zone = zones.get(id) ?? {
      changes: new ZoneChanges(context, () => zone.details?.name),
      lookups: new ZoneLookups(context, () => zone.details?.recordCount),
    };
    zones.set(id, zone);
    return zone;
  }

  async function readZone(zone: Zone, request: PlainRequest): Promise<PlainResponse> {
    const response = await upstream.send(request);
    const name = response.status === 200 ? elementText(response.body, "Name") : undefined;
    const recordCount = Number(elementText(response.body, "ResourceRecordSetCount") ?? Infinity);
    if (name !== undefined) zone.details = { name: normalName(name), recordCount };
    return response;
  }

  return {
    answer(request: PlainRequest): Promise<PlainResponse> {
      const [, resource, id = "", records] = API_PATH.exec(request.path) ?? [];
      const key = `${request.path}?${request.query}`;
      switch (`${request.method} ${resource}${records ? " records" : ""}`) {
        case "GET hostedzone":
          return zoneReads.read(key, () => readZone(zoneOf(id), request));
        case "GET change":
          return polls.read(key, () => upstream.send(request));
        case "GET hostedzone records":
          return zoneOf(id).lookups.answer(request);
        case "POST hostedzone records":
          return zoneOf(id).changes.answer(request);
        default:
          return upstream.send(request);
      }
    },
    willRefresh(objects: readonly ObjectHint[]): void {
      for (const { type, attributes: { zone_id: zoneId } } of objects) {
        if (type === RECORD_TYPE && typeof zoneId === "string") zoneOf(zoneId).lookups.expectOne();
      }
    },
    released(change: ChangeHint): void {
      const zoneId = (change.after ?? change.before)?.zone_id;
      if (change.type !== RECORD_TYPE || typeof zoneId !== "string") return;
      const zone = zoneOf(zoneId);
      zoneOfChange.set(change.key, zone);
      zone.changes.released(change);
    },
    ended(key: string): void {
      zoneOfChange.get(key)?.changes.ended(key);
      zoneOfChange.delete(key);
    },
  };
}
