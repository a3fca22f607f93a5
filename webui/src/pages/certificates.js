/** The Certificates page: the TLS certificates in use, and the authority for clients to trust. */

import { Snippet } from "../components/copy_as.js";
import { Card, Heading, KeyValues } from "../components/layout.js";
import { EmptyState, ProblemNotice, Warnings } from "../components/notices.js";
import { ReloadButton } from "../dialogs/reload.js";
import { urlOf } from "../lib/api.js";
import { time } from "../lib/format.js";
import { useLive } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";

const TLS_WARNINGS = ["open_without_tls", "certificate_expiry"];
const KEYTOOL =
	"keytool -importcert -noprompt -file ca.pem -keystore trust.p12 -storepass changeit";

/** @type {Record<string, string>} */
const USES = {
	broker: t("The broker's certificate"),
	chain: t("Its authority"),
	client_ca: t("An authority for clients"),
};

/**
 * @param {Certificate} certificate
 * @returns {View}
 */
function cardOf({ use, subject, issuer, hosts, fingerprint, file, generated, ...rest }) {
	const renewal = generated && use === "broker" ? t("The broker renews it by itself.") : "";
	const expiry = rest.expires_at && time(rest.expires_at);
	const details = [
		[t("Subject"), subject],
		[t("Issued by"), issuer],
		[t("For"), hosts || null],
		[t("Expires"), html`${expiry} <span class="muted">${renewal}</span>`],
		["SHA-256", html`<code>${fingerprint}</code>`],
		[t("File"), html`<code>${file}</code>`],
	];
	return html`<${Card} title=${`${USES[use]}: ${subject}`}><${KeyValues} items=${details} /><//>`;
}

/**
 * @param {{listen?: Broker["listen"]}} props
 * @returns {View}
 */
function Trust({ listen }) {
	const download = html`
		<a class="button" href=${urlOf("certificates/authority")} download="ca.pem">
			${t("Download ca.pem")}
		</a>
	`;
	const addresses = [
		[t("Messaging"), listen?.messaging_tls || null],
		["HTTPS", listen?.https || null],
	];
	return html`
		<${Card} title=${t("For clients")} tools=${download}>
			<${KeyValues} items=${addresses} />
			<div class="card-body stack">
				<p>${t("Clients have to trust ca.pem. For Java, make a trust store of it:")}</p>
				<${Snippet} title=${t("Copy as a command")} text=${KEYTOOL} />
			</div>
		<//>
	`;
}

/**
 * @param {{broker?: Broker}} props
 * @returns {View}
 */
export function CertificatesPage({ broker }) {
	/** @type {import("../lib/hooks.js").Live<Page<Certificate>>} */
	const { data: page, problem } = useLive("certificates");
	const off = html`
		<div class="card">
			<${EmptyState} title=${t("TLS is off")}>
				${t("Set {messaging} or {https}, and restart. The broker then makes a certificate.", {
					messaging: html`<code>listen.messaging_tls</code>`,
					https: html`<code>listen.https</code>`,
				})}
			<//>
		</div>
	`;
	const warnings = broker?.warnings.filter(({ code }) => TLS_WARNINGS.includes(code));
	return html`
		<${Heading} title=${t("Certificates")}><${ReloadButton} /><//>
		<${ProblemNotice} problem=${problem} />
		<${Warnings} broker=${broker && { ...broker, warnings }} />
		${page && (page.items.length ? html`<${Trust} listen=${broker?.listen} />` : off)}
		${page?.items.map(cardOf)}
	`;
}
