/** The dialogs that close a connection and force the outcome of an XA transaction. */

import { actions } from "../lib/actions.js";
import { call } from "../lib/api.js";
import { count } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { usePreview } from "../lib/requests.js";
import { ConfirmDialog, Dialog, Opener } from "../parts/dialog.js";
import { Facts, PlaceLink } from "../parts/layout.js";
import { Badge, Preview } from "../parts/notices.js";

/**
 * @param {{connection: {id: string, peer: string}, style?: string, children: View}} props
 * @returns {View}
 */
export function CloseConnection({ connection: { id, peer }, ...rest }) {
	return html`
		<${Opener}
			dialog=${ConfirmDialog}
			needs="manage all"
			title=${t("Close the connection from {peer}", { peer })}
			verb=${t("Close connection")}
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
	return destinations.map((place) => html`<div><${PlaceLink} place=${place} /></div>`);
}

/**
 * @param {Transaction} transaction
 * @returns {View}
 */
function factsOf(transaction) {
	const items = [
		[t("State"), html`<${Badge} state=${transaction.state} />`],
		["XID", xidOf(transaction)],
		[t("Where"), destinationsOf(transaction)],
		[t("Sends"), count(transaction.sends)],
		[t("Receives"), count(transaction.acknowledgements)],
		[t("User"), transaction.user],
		[t("Client id"), transaction.client_id],
	];
	return html`<${Facts} items=${items} />`;
}

/**
 * @param {Transaction | null} transaction null if the transaction manager has since ended the
 *     branch
 * @returns {View}
 */
function forcedOutcome(transaction) {
	return transaction ? factsOf(transaction) : html`<p>${t("The transaction has ended.")}</p>`;
}

/**
 * Commits, rolls back or forgets an XA branch. The branch is shown before the decision and, unless
 * it was forgotten, after it.
 * @param {{id: string, word: string, verb: string, warning: string, onClose: () => void}} props
 * @returns {View}
 */
function DecisionDialog({ id, word, verb, warning, onClose }) {
	const preview = usePreview(id, (signal) => call("GET", `transactions/${id}`, { signal }));
	return html`
		<${Dialog}
			danger
			title=${t("Transaction {id}", { id })}
			action=${() => actions.decide(id, word)}
			ready=${Boolean(preview.data)}
			outcome=${word === "forget" ? undefined : forcedOutcome}
			...${{ verb, onClose }}
		>
			<${Preview} preview=${preview} show=${factsOf} />
			<p class="notice warn">${warning}</p>
		<//>
	`;
}

/**
 * @param {{transaction: {id: string, state: string}}} props
 * @returns {View}
 */
export function Decisions({ transaction: { id, state } }) {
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
		([possible, word, verb, warning]) =>
			possible &&
			html`
				<${Opener} dialog=${DecisionDialog} needs="manage all" ...${{ id, word, verb, warning }}>
					${`${verb}…`}
				<//>
			`,
	);
}
