/**
 * The dialogs that create destinations, subscriptions, policies and factories, and the button that
 * deletes a policy, a factory or a user.
 */

import { useState } from "preact/hooks";
import { ConfirmDialog, Dialog, DialogButton } from "../components/dialog.js";
import { Choice, Field, optionsOf } from "../components/fields.js";
import { actions, perform } from "../lib/actions.js";
import { call, Problem } from "../lib/api.js";
import { failedPrecondition } from "../lib/conflicts.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { checkedName, visibleName } from "../lib/names.js";
import { destinationUrl } from "../lib/route.js";

/**
 * @param {Action} creation
 * @returns {Promise<boolean>} false if it exists, and so was left as it is
 */
function createIfNew(creation) {
	return perform(creation, { headers: { "If-None-Match": "*" } }).then(
		() => true,
		(problem) => (failedPrecondition(problem) ? false : Promise.reject(problem)),
	);
}

/**
 * @param {Action} creation
 * @returns {Promise<boolean>}
 */
function exists(creation) {
	return call("GET", creation.path.replace(/[?&]reason=[^&]*/, "")).then(
		() => true,
		(problem) => (problem.code === "not_found" ? false : Promise.reject(problem)),
	);
}

/**
 * Creates a resource unless it exists. A PUT of an existing one would reset its attributes.
 * @param {Action} creation
 * @returns {Promise<void>}
 */
export async function ensureExists(creation) {
	if (!(await exists(creation))) await createIfNew(creation);
}

/**
 * Creates a resource, or rejects with a Problem if it exists.
 * @param {Action} creation
 * @returns {Promise<void>}
 */
export async function createOnlyNew(creation) {
	if (!(await createIfNew(creation))) {
		throw new Problem("form", t("That exists already; change it, or choose another name."));
	}
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateDestinationDialog({ onClose }) {
	const [type, setType] = useState(/** @type {DestinationType} */ ("queue"));
	const [name, setName] = useState("");
	const submit = async (/** @type {Action} */ action) => {
		await createOnlyNew(action);
		location.hash = destinationUrl({ type, name });
	};
	return html`
		<${Dialog}
			title=${t("New destination")}
			submitLabel=${t("Create")}
			action=${() => actions.create({ type, name: checkedName(name) })}
			submit=${submit}
			onClose=${onClose}
		>
			<${Field} label=${t("Name")} required value=${name} set=${setName} />
			<${Field}
				label=${t("Type")}
				hint=${t(
					"A queue gives each message to one consumer. A topic gives a copy to each subscription.",
				)}
				options=${optionsOf(["queue", "topic"])}
				value=${type}
				set=${setType}
			/>
		<//>
	`;
}

/**
 * @param {{destination: DestinationRef, onClose: () => void}} props
 * @returns {View}
 */
export function CreateSubscriptionDialog({ destination, onClose }) {
	const [subscription, setSubscription] = useState("");
	const [selector, setSelector] = useState("");
	const creation = () =>
		actions.create({ ...destination, subscription: checkedName(subscription) }, selector);
	return html`
		<${Dialog}
			title=${t("New durable subscription")}
			submitLabel=${t("Create")}
			action=${() => (subscription ? creation() : null)}
			submit=${createOnlyNew}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Id")}
				hint=${t("CLIENT:NAME for a client with an id, or only NAME.")}
				required
				value=${subscription}
				set=${setSubscription}
			/>
			<${Field}
				label=${t("Selector")}
				class="mono"
				placeholder=${t("All messages")}
				value=${selector}
				set=${setSelector}
			/>
		<//>
	`;
}

/** @type {Record<string, string>} */
export const POLICY_SCOPES = {
	both: t("Queues and topics"),
	queue: t("Queues"),
	topic: t("Topics"),
};

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreatePolicyDialog({ onClose }) {
	const [name, setName] = useState("");
	const [type, setType] = useState("both");
	return html`
		<${Dialog}
			title=${t("New policy")}
			submitLabel=${t("Create")}
			action=${() =>
				actions.configure({ type: "policy", name: checkedName(name) }, "create", { type })}
			submit=${createOnlyNew}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Pattern")}
				class="mono"
				hint=${t("* stands for one dot-separated part of a name, and > for the rest: orders.>")}
				required
				value=${name}
				set=${setName}
			/>
			<${Field}
				label=${t("For")}
				options=${Object.entries(POLICY_SCOPES)}
				value=${type}
				set=${setType}
			/>
		<//>
	`;
}

/**
 * @param {{onClose: () => void}} props
 * @returns {View}
 */
export function CreateFactoryDialog({ onClose }) {
	const [name, setName] = useState("");
	const [xa, setXa] = useState(false);
	return html`
		<${Dialog}
			title=${t("New factory")}
			submitLabel=${t("Create")}
			action=${() =>
				actions.configure({ type: "factory", name: checkedName(name) }, "create", xa ? { xa } : {})}
			submit=${createOnlyNew}
			onClose=${onClose}
		>
			<${Field}
				label=${t("Name")}
				hint=${t("What applications look up in JNDI, such as jms/ConnectionFactory.")}
				required
				value=${name}
				set=${setName}
			/>
			<${Choice} label=${t("For XA transactions")} checked=${xa} set=${setXa} />
		<//>
	`;
}

/**
 * @param {{resource: ResourceRef, warning: string}} props
 * @returns {View}
 */
export function DeleteResourceButton({ resource, warning }) {
	return html`
		<${DialogButton}
			dialog=${ConfirmDialog}
			needs="administer"
			title=${t("Delete {name}", { name: visibleName(resource.name) })}
			submitLabel=${t("Delete")}
			action=${actions.configure(resource, "delete")}
			warning=${warning}
		>
			${t("Delete…")}
		<//>
	`;
}
