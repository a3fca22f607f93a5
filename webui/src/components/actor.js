/** Shows who caused an event of the trace, or consumed a retained message. */

import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { may } from "../lib/rights.js";

/**
 * @param {Actor} actor
 * @returns {View} the bridge or the user, or null if the broker acted by itself
 */
export function actorName({ user, bridge, client_id: clientId, address }) {
	if (!bridge) {
		const name = user || clientId || address;
		return name ? html`<strong>${name}</strong>` : null;
	}
	const name = may("observe all") ? html`<a href="#/bridges">${bridge}</a>` : bridge;
	return html`<strong>${t("the bridge {name}", { name })}</strong>`;
}

/**
 * @param {Actor} actor
 * @returns {string} its client id, protocol and address, as far as they are known
 */
export function actorDetails({ client_id: clientId, protocol, address, bridge }) {
	return [clientId && t("client {id}", { id: clientId }), !bridge && protocol, address]
		.filter(Boolean)
		.join(" · ");
}

/**
 * @param {{actor?: Actor}} props
 * @returns {View}
 */
export function ActorCell({ actor = {} }) {
	return html`
		${actorName(actor) ?? "–"}
		<div class="muted">${actorDetails(actor)}</div>
	`;
}
