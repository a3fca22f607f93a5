/** The dialogs that close a connection and force the outcome of an XA transaction. */

import { ConfirmDialog, Dialog, DialogButton } from "../components/dialog.js";
import { DestinationLink, KeyValues } from "../components/layout.js";
import { Badge, Preview } from "../components/notices.js";
import { actions } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { count } from "../lib/format.js";
import { usePreview } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

/**
 * @param {{connection: {id: string, peer: string}, className?: string, children: View}} props
 * @returns {View}
 */
export function CloseConnectionButton({ connection: { id, peer }, ...rest }) {
	return html`
		<${DialogButton}
			dialog=${ConfirmDialog}
			needs="manage all"
			title=${t("Close the connection from {peer}", { peer })}
			submitLabel=${t("Close connection")}
			action=${actions.closeConnection(id)}
			warning=${t(
				"The messages that it holds return to their queues. The client may connect again.",
			)}
			...${rest}
		/>
	`;
}

/**
 * @param {Transaction} transaction
 * @returns {View}
 */
export function xidOf({ xid }) {
	return html`<code>${xid.format}:${xid.global}:${xid.branch}</code>`;
}

/**
 * @param {Transaction} transaction
 * @returns {View}
 */
export function destinationsOf({ destinations }) {
	return destinations.map((it) => html`<div><${DestinationLink} destination=${it} /></div>`);
}

/**
 * @param {Transaction} transaction
 * @returns {View}
 */
function detailsOf(transaction) {
	const items = [
		[t("State"), html`<${Badge} state=${transaction.state} />`],
		["XID", xidOf(transaction)],
		[t("Where"), destinationsOf(transaction)],
		[t("Sends"), count(transaction.sends)],
		[t("Receives"), count(transaction.acknowledgements)],
		[t("User"), transaction.user],
		[t("Client id"), transaction.client_id],
	];
	return html`<${KeyValues} items=${items} />`;
}

/**
 * @param {Transaction | null} transaction null if the transaction manager has since ended the
 *     branch
 * @returns {View}
 */
function forcedOutcome(transaction) {
	return transaction ? detailsOf(transaction) : html`<p>${t("The transaction has ended.")}</p>`;
}

/**
 * Commits, rolls back or forgets an XA branch. The branch is shown before the decision and, unless
 * it was forgotten, after it.
 * @param {{id: string, verb: string, submitLabel: string, warning: string, onClose: () => void}}
 *     props
 * @returns {View}
 */
function DecisionDialog({ id, verb, submitLabel, warning, onClose }) {
	const preview = usePreview(id, (signal) => call("GET", `transactions/${id}`, { signal }));
	return html`
		<${Dialog}
			danger
			title=${t("Transaction {id}", { id })}
			action=${() => actions.decide(id, verb)}
			ready=${Boolean(preview.data)}
			renderResult=${verb === "forget" ? undefined : forcedOutcome}
			...${{ submitLabel, onClose }}
		>
			<${Preview} preview=${preview} show=${detailsOf} />
			<p class="notice warn">${warning}</p>
		<//>
	`;
}

/**
 * @param {{transaction: {id: string, state: string}}} props
 * @returns {View}
 */
export function DecisionButtons({ transaction: { id, state } }) {
	const forcing = t(
		"Its manager may decide its other resources the other way. Force it only if the manager is gone, or you know its decision.",
	);
	const forgetting = t(
		"Its manager will not learn what became of it. Forget it only if the manager is gone.",
	);
	const open = state === "prepared" || state === "active";
	/** @type {[boolean, string, string, string][]} */
	const choices = [
		[state === "prepared", "commit", t("Commit"), forcing],
		[open, "rollback", t("Roll back"), forcing],
		[!open, "forget", t("Forget"), forgetting],
	];
	return choices.map(
		([possible, verb, submitLabel, warning]) =>
			possible &&
			html`
				<${DialogButton}
					dialog=${DecisionDialog}
					needs="manage all"
					...${{ id, verb, submitLabel, warning }}
				>
					${`${submitLabel}…`}
				<//>
			`,
	);
}
