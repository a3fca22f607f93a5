/**
 * Tracks who is logged in. A browser's tabs share one session, which can end or change at any time.
 */

import { useEffect, useState } from "preact/hooks";
import { BASE_PATH, call, logIn, sessionEvents } from "./api.js";
import { listen } from "./events.js";
import { refresh } from "./hooks.js";
import { finishSignOn, isReturningFromProvider, noteLogout } from "./single_sign_on.js";

/**
 * Without `session`, nobody is logged in. With `ended`, that session has expired. `problem` says
 * why a single sign-on has just failed.
 * @typedef {{session?: Session, ended?: boolean, problem?: import("./api.js").Problem}} Login
 */

/** How often the session is polled. No event tells every user that their role has changed. */
const CHECK_MS = 5000;

const otherTabs = new BroadcastChannel(`penstock-session${BASE_PATH}`);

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
	const needsRefresh = login?.session && next.session && !next.ended;
	login = next;
	sessionEvents.dispatchEvent(new Event("change"));
	if (needsRefresh) refresh();
}

/** @returns {Promise<void>} */
async function check() {
	const version = cookieVersion;
	const next = await call("GET", "session").then(
		(session) => ({ session }),
		({ code }) =>
			login?.session && code === "unauthorized" ? { ...login, ended: true } : (login ?? {}),
	);
	if (version === cookieVersion && !isRenewing) publish(next);
}

/**
 * @param {Session} session
 * @returns {void}
 */
function announce(session) {
	cookieVersion++;
	publish({ session });
	otherTabs.postMessage("opened");
}

/**
 * @param {string} user
 * @param {string} password
 * @returns {Promise<void>}
 */
export async function openSession(user, password) {
	announce(await logIn(user, password));
}

/** @returns {Promise<void>} rejects unless the session is known to have ended */
export async function closeSession() {
	await call("DELETE", "session").catch((problem) => {
		if (problem.code !== "unauthorized") throw problem;
	});
	noteLogout();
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
	const checkIfLoggedIn = () =>
		void (login?.session && !login.ended && !document.hidden && check());
	const timer = setInterval(checkIfLoggedIn, CHECK_MS);
	const stopListening = listen("refresh", checkIfLoggedIn);
	sessionEvents.addEventListener("expired", checkIfLoggedIn);
	otherTabs.onmessage = ({ data }) => {
		cookieVersion++;
		if (data === "closed") publish({});
		else check();
	};
	if (isReturningFromProvider()) finishSignOn().then(announce, (problem) => publish({ problem }));
	else check();
	return () => {
		clearInterval(timer);
		stopListening();
		sessionEvents.removeEventListener("expired", checkIfLoggedIn);
		otherTabs.onmessage = null;
	};
}

/** @returns {Login | null} null until the first check has finished */
export function useLogin() {
	const [shown, setShown] = useState(login);
	useEffect(() => {
		const show = () => setShown(login);
		sessionEvents.addEventListener("change", show);
		const stop = followSession();
		return () => {
			sessionEvents.removeEventListener("change", show);
			stop();
		};
	}, []);
	return shown;
}
