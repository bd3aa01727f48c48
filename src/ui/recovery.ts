import { formatInstance } from "../addresses/mod.ts";
import type { RecoveryReport } from "../operations/mod.ts";
import type { Json } from "../values/mod.ts";
import type { Style } from "./style.ts";
import { counted, importBlocks, objectName, printableLine } from "../wording/mod.ts";

const JSON_FORMAT_VERSION = "1.0";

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

function doubtSection({ inDoubt }: RecoveryReport, style: Style): string[] {
  if (inDoubt.length === 0) return [];
  const rows = inDoubt.map((operation) => `  ${objectName(operation)}: ${operation.action}\n`);
  const sections = [
    `${style.bold(`${counted(inDoubt.length, "operation")} in doubt (begun, with no result):`)}\n${
      rows.join("")
    }`,
  ];
  const creates = inDoubt.filter(({ action }) => action === "create");
  if (creates.length < inDoubt.length) {
    sections.push("The next apply refreshes the objects of the updates and deletes, which settles them.\n");
  }
  if (creates.length === 0) return sections;
  return [
    ...sections,
    "A create may have made an object whose id nobody learnt. Look for each one. If it does not exist,\n" +
    'apply as usual, or end the doubt with "holdfast state rm ADDRESS". If it does, fill in its id\n' +
    "and add its block to the configuration first:\n",
    ...importBlocks(creates),
  ];
}

export function renderRecovery(report: RecoveryReport, style: Style): string {
  const stored = `Recovered ${counted(report.replayed, "change")} from the journal into the state.`;
  const sections = [
    ...(report.replayed > 0 ? [`${style.bold(style.green(stored))}\n`] : []),
    ...conflictSection(report, style),
    ...doubtSection(report, style),
  ];
  return sections.length === 0 ? "Nothing to recover.\n" : sections.join("\n");
}

export function recoveryJson({ replayed, inDoubt, conflicts }: RecoveryReport): Json {
  const object = ({ address, deposed }: Parameters<typeof objectName>[0]): Record<string, Json> => ({
    address: formatInstance(address),
    ...(deposed === undefined ? {} : { deposed }),
  });
  return {
    format_version: JSON_FORMAT_VERSION,
    replayed,
    in_doubt: inDoubt.map((operation) => ({ ...object(operation), action: operation.action })),
    conflicts: conflicts.map((conflict) => ({
      ...object(conflict),
      journal_id: conflict.journalId ?? null,
      state_id: conflict.stateId ?? null,
    })),
  };
}
