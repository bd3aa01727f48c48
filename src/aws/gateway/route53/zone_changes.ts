import type { ChangeHint } from "../../../gateway/mod.ts";
import type { PlainRequest, PlainResponse, ServiceContext } from "../service.ts";
import { type ChangeCall, parseChangeCall } from "./change_batch.ts";
import { Partners } from "./partners.ts";
import { type HeldCall, interrupted, sendChanges } from "./send_changes.ts";

const WINDOW_MS = 30;
/** How long a change waits for the other changes to its name. Each first makes two reads, which may be throttled. */
const PARTNER_WAIT_MS = 30_000;

/** The calls about one name that have not been sent. */
interface HeldName {
  readonly calls: HeldCall[];
  readonly deadline: ReturnType<typeof setTimeout>;
  isOverdue: boolean;
}

/** Holds the changes to one zone. It sends a name's changes once all have arrived, with those of other ready names. */
export class ZoneChanges {
  readonly #context: ServiceContext;
  readonly #zoneName: () => string | undefined;
  readonly #partners = new Partners();
  readonly #held = new Map<string, HeldName>();
  #window: ReturnType<typeof setTimeout> | undefined;

  constructor(context: ServiceContext, zoneName: () => string | undefined) {
    this.#context = context;
    this.#zoneName = zoneName;
  }

  released(change: ChangeHint): void {
    this.#partners.add(change);
  }

  ended(key: string): void {
    // A change that an interrupt cut short must still keep its partner from going alone.
    if (this.#context.graceful.aborted) return;
    this.#partners.remove(key);
    this.#openWindow();
  }

  /** Fails every held call without sending it. */
  interrupt(): void {
    clearTimeout(this.#window);
    for (const { calls, deadline } of this.#held.values()) {
      clearTimeout(deadline);
      for (const call of calls) call.resolve(interrupted(call));
    }
    this.#held.clear();
  }

  async answer(request: PlainRequest): Promise<PlainResponse> {
    const call = parseChangeCall(request);
    if (call === undefined) return await this.#context.upstream.send(request);
    const partner = this.#partners.claim(call, this.#zoneName());
    this.#openWindow();
    let stage: "due" | "applied" = "due";
    try {
      const response = await this.#route(call);
      if (response.status === 200) stage = "applied";
      return response;
    } finally {
      if (partner !== undefined) partner.stage = stage;
    }
  }

  #route(call: ChangeCall): Promise<PlainResponse> {
    const { upstream, graceful } = this.#context;
    if (this.#deletesZonesOwnRecord(call)) return upstream.send(call.request);
    if (!graceful.aborted) return this.#hold(call);
    return this.#awaitsPartner(call.name) ? Promise.resolve(interrupted(call)) : upstream.send(call.request);
  }

  /** Route 53 always refuses this, and the provider counts on that. In a group it would fail the rest for ever. */
  #deletesZonesOwnRecord({ name, changes }: ChangeCall): boolean {
    return name === this.#zoneName() &&
      changes.every(({ action, type }) => action === "DELETE" && (type === "NS" || type === "SOA"));
  }

  #awaitsPartner(name: string): boolean {
    return this.#partners.of(name, this.#zoneName()).some(({ stage }) => stage === "due");
  }

  #hold(call: ChangeCall): Promise<PlainResponse> {
    const held: HeldName = this.#held.get(call.name) ?? {
      calls: [],
      isOverdue: false,
      deadline: setTimeout(() => {
        held.isOverdue = true;
        this.#openWindow();
      }, PARTNER_WAIT_MS),
    };
    this.#held.set(call.name, held);
    this.#openWindow();
    return new Promise((resolve, reject) => held.calls.push({ ...call, resolve, reject }));
  }

  #openWindow(): void {
    if (this.#held.size > 0) this.#window ??= setTimeout(() => this.#closeWindow(), WINDOW_MS);
  }

  #closeWindow(): void {
    this.#window = undefined;
    const ready: HeldCall[][] = [];
    for (const [name, { calls, deadline, isOverdue }] of this.#held) {
      if (!isOverdue && this.#awaitsPartner(name)) continue;
      clearTimeout(deadline);
      this.#held.delete(name);
      ready.push(calls);
    }
    void sendChanges(this.#context, ready);
  }
}
