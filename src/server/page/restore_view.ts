import { html } from "hono/html";
import type { StateDetail } from "../overview.ts";
import { holderLine } from "./activity.ts";
import { type Comparison, listing } from "./diff_view.ts";
import type { WebPage } from "./document.ts";
import { link, type PageRequest } from "./links.ts";
import { anchor, notice, section } from "./parts.ts";

/**
 * The page that asks to confirm a restore. With `refused`, it also says why the last attempt was turned down.
 */
export function restoreView(
  { name: state, holder }: StateDetail,
  version: number,
  comparison: Comparison,
  request: PageRequest,
  refused?: string,
): WebPage {
  return {
    title: `Restore version ${version}?`,
    state,
    body: [
      refused !== undefined && notice("bad", `Nothing was restored. ${refused}`),
      holder && notice("warn", ["The state is locked: ", holderLine(holder)]),
      html`
        <p>This stores version ${version} again, under a new serial. It changes no infrastructure: objects that it removes from the state go on existing, and nothing manages them. Run a plan afterwards.</p>
        <form method="post"
          action="${link("restore", {
            state,
            version,
          })}"><button class="danger">Restore version ${version}</button>${anchor(
            link("summary", { state }),
            "Cancel",
          )}</form>
      `,
      section(
        "effect",
        "What changes in the state",
        listing(comparison, request, "No resource and no output."),
      ),
    ],
  };
}
