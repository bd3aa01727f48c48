import { formatInstance } from "../addresses/mod.ts";
import type { RecoveryReport } from "../operations/mod.ts";
import type { Json } from "../values/mod.ts";
import type { Style } from "./style.ts";
import { counted, doubtFacts, importBlocks, objectName, printableLine } from "../wording/mod.ts";

const JSON_FORMAT_VERSION = "1.0";

export const RESUMING = "An earlier run applied a part of this plan. This one does the rest.";

function conflictSection({ conflicts }: RecoveryReport, style: Style): string[] {
  if (conflicts.length === 0) return [];
  const id = (value: string | undefined): string =>
    value === undefined ? "no id" : `id ${printableLine(value)}`;
  const rows = conflicts.map((conflict) =>
    `  ${objectName(conflict)}: ${id(conflict.journalId)} in the journal, ${
      id(conflict.stateId)
    } in the state\n`
  );
  return [
    `${
      style.bold(`${counted(conflicts.length, "object")} changed in the state after the run was killed:`)
    }\n` +
    rows.join(""),
    "The state's version was kept. If the journal's object still exists, import it or delete it.\n",
  ];
}

function learntSection({ learnt = [] }: RecoveryReport, style: Style): string[] {
  if (learnt.length === 0) return [];
  const rows = learnt.map(({ address, id, tainted }) =>
    `  ${objectName({ address })}: ${id === undefined ? "no id" : `id ${printableLine(id)}`}${
      tainted ? ", tainted" : ""
    }\n`
  );
  return [
    `${
      style.bold(`Found ${counted(learnt.length, "object")} of creates that were cut off, now in the state:`)
    }\n${rows.join("")}`,
  ];
}

function doubtSection({ inDoubt }: RecoveryReport, style: Style): string[] {
  if (inDoubt.length === 0) return [];
  const rows = inDoubt.map((doubt) => {
    const notes = [
      doubtFacts(doubt).join(", "),
      doubt.canFinish && "The next apply finishes it.",
      doubt.reason && `It cannot be finished: ${printableLine(doubt.reason)}`,
    ];
    return `  ${objectName(doubt)}: ${doubt.action}\n${
      notes.filter(Boolean).map((note) => `    ${note}\n`).join("")
    }`;
  });
  const sections = [
    `${style.bold(`${counted(inDoubt.length, "operation")} in doubt (begun, with no result):`)}\n${
      rows.join("")
    }`,
  ];
  if (inDoubt.some(({ action }) => action !== "create")) {
    sections.push("The next apply refreshes the objects of the updates and deletes, which settles them.\n");
  }
  const creates = inDoubt.filter(({ action, canFinish }) => action === "create" && !canFinish);
  if (creates.length === 0) return sections;
  return [
    ...sections,
    "A create may have made an object whose id nobody learnt. Look for each one. If it does not exist,\n" +
    'apply as usual, or end the doubt with "holdfast state rm ADDRESS". If it does, add its block to the\n' +
    'configuration first. A block with "ID" is yours to fill in; the others name an object that was found:\n',
    ...importBlocks(creates),
  ];
}

export function renderRecovery(report: RecoveryReport, style: Style): string {
  const stored = `Recovered ${counted(report.replayed, "change")} from the journal into the state.`;
  const sections = [
    ...(report.replayed > 0 ? [`${style.bold(style.green(stored))}\n`] : []),
    ...conflictSection(report, style),
    ...learntSection(report, style),
    ...doubtSection(report, style),
  ];
  return sections.length === 0 ? "Nothing to recover.\n" : sections.join("\n");
}

export function recoveryJson({ replayed, inDoubt, conflicts, learnt = [] }: RecoveryReport): Json {
  const object = ({ address, deposed }: Parameters<typeof objectName>[0]): Record<string, Json> => ({
    address: formatInstance(address),
    ...(deposed === undefined ? {} : { deposed }),
  });
  return {
    format_version: JSON_FORMAT_VERSION,
    replayed,
    in_doubt: inDoubt.map((doubt) => ({
      ...object(doubt),
      action: doubt.action,
      started_at: doubt.startedMs === undefined ? null : new Date(doubt.startedMs).toISOString(),
      identifiers: { ...doubt.identifiers },
      can_finish: doubt.canFinish ?? false,
      reason: doubt.reason ?? null,
      import: doubt.found ? { ...doubt.found } : null,
    })),
    learnt: learnt.map(({ address, id, tainted }) => ({ ...object({ address }), id: id ?? null, tainted })),
    conflicts: conflicts.map((conflict) => ({
      ...object(conflict),
      journal_id: conflict.journalId ?? null,
      state_id: conflict.stateId ?? null,
    })),
  };
}
