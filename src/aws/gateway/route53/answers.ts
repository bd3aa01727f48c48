import { errorCodeOf, isThrottled } from "../call.ts";
import type { PlainResponse } from "../service.ts";
import { decodeText } from "../xml_text.ts";
import { contentsOf, element, NAMESPACE } from "./xml.ts";

/**
 * What an answer says of its request.
 * - `busy`: nothing was done, and the same request may succeed later.
 * - `refused`: nothing was done, perhaps because of one record.
 * - `no zone`: nothing was done, whatever the records.
 * - `unknown`: it may have been done.
 */
export type ChangeOutcome = "done" | "busy" | "refused" | "no zone" | "unknown";

export function outcomeOf(response: PlainResponse): ChangeOutcome {
  const { status } = response;
  if (status === 200) return "done";
  const code = errorCodeOf(response);
  if (isThrottled(response) || code === "PriorRequestNotComplete") return "busy";
  if (status < 400 || status >= 500 || status === 408) return "unknown";
  return code === "NoSuchHostedZone" ? "no zone" : "refused";
}

/** Route 53's reasons. A refused batch has a list of them in a document of its own, with no `Code`. */
export function reasonOf({ status, body }: PlainResponse): string {
  return contentsOf(body, "Message").map(decodeText).join("; ") || `HTTP status ${status}`;
}

/**
 * An error for a change that was not made through no fault of its own. The provider neither repeats it nor, as
 * it does with InvalidChangeBatch on a delete, takes it to mean that the record is gone.
 */
export function notApplied(message: string): PlainResponse {
  const error = `<Type>Sender</Type><Code>ChangeNotApplied</Code>${element("Message", message)}`;
  return {
    status: 400,
    headers: { "content-type": "text/xml" },
    body: `<ErrorResponse xmlns="${NAMESPACE}"><Error>${error}</Error></ErrorResponse>`,
  };
}
