/**
 * Tracks who is logged in. A browser's tabs share one session, which can end or change at any time.
 */

import { useEffect, useState } from "preact/hooks";
import { call, logIn, session } from "./api.js";
import { listen } from "./events.js";
import { refresh } from "./requests.js";

/**
 * Without `session`, nobody is logged in. With `ended`, that session has expired.
 * @typedef {{reader?: Session, ended?: boolean}} Login
 */

/** How often the session is polled. No event tells every user that their role has changed. */
const CHECK_MS = 5000;

const otherTabs = new BroadcastChannel("penstock-session");

/** @type {Login | null} */
let login = null;
/** Counts changes of the cookie, so that a response to a request with an old cookie is ignored. */
let cookieVersion = 0;
let isRenewing = false;

/**
 * @param {Login} next
 * @returns {void}
 */
function publish(next) {
	if (JSON.stringify(next) === JSON.stringify(login)) return;
	const readsAgain = login?.reader && next.reader && !next.ended;
	login = next;
	session.dispatchEvent(new Event("change"));
	if (readsAgain) refresh();
}

/** @returns {Promise<void>} */
async function check() {
	const version = cookieVersion;
	const next = await call("GET", "session").then(
		(reader) => ({ reader }),
		({ code }) =>
			login?.reader && code === "unauthorized" ? { ...login, ended: true } : (login ?? {}),
	);
	if (version === cookieVersion && !isRenewing) publish(next);
}

/**
 * @param {string} user
 * @param {string} password
 * @returns {Promise<void>}
 */
export async function openSession(user, password) {
	const reader = await logIn(user, password);
	cookieVersion++;
	publish({ reader });
	otherTabs.postMessage("opened");
}

/** @returns {Promise<void>} rejects unless the session is known to have ended */
export async function closeSession() {
	await call("DELETE", "session").catch((problem) => {
		if (problem.code !== "unauthorized") throw problem;
	});
	cookieVersion++;
	publish({});
	otherTabs.postMessage("closed");
}

/**
 * Changes the user's own password and logs in with the new one, since the change ends all their
 * sessions. If that login fails, the password has still changed, and the login dialog opens.
 * @param {() => Promise<unknown>} changePassword
 * @param {string} user
 * @param {string} password the new password
 * @returns {Promise<void>}
 */
export async function renewSession(changePassword, user, password) {
	isRenewing = true;
	try {
		await changePassword();
		await openSession(user, password).catch(() => {});
	} finally {
		isRenewing = false;
	}
}

/** @returns {() => void} stops following the session */
function followSession() {
	const checkReader = () => void (login?.reader && !login.ended && !document.hidden && check());
	const timer = setInterval(checkReader, CHECK_MS);
	const stopListening = listen("refresh", checkReader);
	session.addEventListener("expired", checkReader);
	otherTabs.onmessage = ({ data }) => {
		cookieVersion++;
		if (data === "closed") publish({});
		else check();
	};
	check();
	return () => {
		clearInterval(timer);
		stopListening();
		session.removeEventListener("expired", checkReader);
		otherTabs.onmessage = null;
	};
}

/** @returns {Login | null} null until the first check has finished */
export function useLogin() {
	const [shown, setShown] = useState(login);
	useEffect(() => {
		const show = () => setShown(login);
		session.addEventListener("change", show);
		const stop = followSession();
		return () => {
			session.removeEventListener("change", show);
			stop();
		};
	}, []);
	return shown;
}
