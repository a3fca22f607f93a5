/**
 * The browser's part of a login by OpenID Connect. The provider sends the browser back to the
 * console's own address, whatever path a proxy has given it.
 *
 * The secret of a login stays in the storage of the tab that began it, so a link with someone
 * else's code logs nobody in.
 */

import { call, Problem } from "./api.js";
import { t } from "./language.js";

/** Several consoles may share an origin, under different paths. */
const ADDRESS = location.origin + location.pathname.replace(/index\.html$/, "");
const PENDING_KEY = `penstock-sign-on ${ADDRESS}`;
const LOGGED_OUT_KEY = `penstock-logged-out ${ADDRESS}`;

/**
 * Makes the provider ask for a login the next time. Its own session would otherwise let the next
 * person at this browser in with one click.
 * @returns {void}
 */
export function noteLogout() {
	localStorage.setItem(LOGGED_OUT_KEY, "true");
}

/** @returns {Promise<void>} once the browser is leaving for the provider */
export async function beginSignOn() {
	const body = { redirect_uri: ADDRESS, ask_again: localStorage.getItem(LOGGED_OUT_KEY) !== null };
	const { url, secret } = await call("POST", "session/authorization", { body });
	sessionStorage.setItem(PENDING_KEY, JSON.stringify({ secret, view: location.hash }));
	location.assign(url);
}

/** @returns {boolean} whether the address has the provider's answer to a login of this tab */
export function isReturningFromProvider() {
	const answer = new URLSearchParams(location.search);
	const hasAnswer = answer.has("code") || answer.has("error");
	return hasAnswer && sessionStorage.getItem(PENDING_KEY) !== null;
}

/**
 * Replaces the provider's answer in the address with the view that was wanted, and opens a session.
 * @returns {Promise<Session>} rejects with a Problem
 */
export async function finishSignOn() {
	const answer = Object.fromEntries(new URLSearchParams(location.search));
	const { secret, view } = JSON.parse(sessionStorage.getItem(PENDING_KEY) ?? "{}");
	sessionStorage.removeItem(PENDING_KEY);
	history.replaceState(null, "", ADDRESS + view);
	if (answer.error) {
		const cause = answer.error_description || answer.error;
		throw new Problem("form", t("The identity provider has refused the login: {cause}", { cause }));
	}
	const { code, state, iss: issuer } = answer;
	const body = { redirect_uri: ADDRESS, secret, code, authorization_state: state, issuer };
	const session = await call("POST", "session-by-code", { body }).catch((problem) => {
		// A person who has no role here may want to try another account.
		if (problem.code === "forbidden") noteLogout();
		throw problem;
	});
	localStorage.removeItem(LOGGED_OUT_KEY);
	return session;
}
