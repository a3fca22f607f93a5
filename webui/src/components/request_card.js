/** Shows how the broker sees this browser's requests, so that an operator can check a proxy. */

import { BASE_PATH } from "../lib/api.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { Card, KeyValues } from "./layout.js";

/**
 * @param {RequestView} request
 * @returns {string | null} what is wrong with the proxy or its settings, and the remedy
 */
function faultOf({ address, scheme, host, untrusted_proxy: isUntrusted }) {
	if (isUntrusted) {
		return t(
			"The broker ignores the forwarding headers from {address}, so everyone behind it shares one address in the audit trail and in the limit on wrong passwords. If it is your proxy, add it to http.trusted_proxies.",
			{ address },
		);
	}
	if (`${scheme}://${host}` === location.origin) return null;
	return t(
		"This page is at {origin}, which the broker does not know. Have the proxy send X-Forwarded-For, X-Forwarded-Proto and X-Forwarded-Host, and list it in http.trusted_proxies.",
		{ origin: location.origin },
	);
}

/**
 * @param {RequestView} request
 * @returns {[string, View][]}
 */
function detailsOf({ address, scheme, host, proxies }) {
	return [
		[t("Your address"), address],
		[t("Scheme"), scheme],
		[t("Host"), host],
		[t("Path"), `${BASE_PATH}/`],
		[t("Trusted proxies"), proxies.join(" → ") || t("None")],
	];
}

/** @returns {View} */
export function RequestCard() {
	/** @type {import("../lib/hooks.js").Live<RequestView>} */
	const { data: request } = useLive("request");
	if (!request) return null;
	const fault = faultOf(request);
	return html`
		<${Card} title=${t("How the broker sees you")}>
			<${KeyValues} items=${detailsOf(request)} />
			${fault && html`<div class="card-body"><p class="notice warn">${fault}</p></div>`}
		<//>
	`;
}
