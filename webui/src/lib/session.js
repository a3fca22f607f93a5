/** Who is logged in. The tabs of a browser share one session, which can end or change any time. */

import { useEffect, useState } from "preact/hooks";
import { call, logIn, session } from "./api.js";
import { listen } from "./events.js";
import { refresh } from "./requests.js";

/**
 * Without a reader, nobody is logged in. With `ended`, the reader was.
 * @typedef {{reader?: Session, ended?: boolean}} Login
 */

/** A change of role comes with no event that every reader gets. */
const CHECK_MS = 5000;

const otherTabs = new BroadcastChannel("penstock-session");

/** @type {Login | null} */
let login = null;
/** Rises with each change of the cookie, so that an answer to the old one is not believed. */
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

/** @returns {Promise<void>} it fails unless the session is known to be over */
export async function closeSession() {
	await call("DELETE", "session").catch((problem) => {
		if (problem.code !== "unauthorized") throw problem;
	});
	cookieVersion++;
	publish({});
	otherTabs.postMessage("closed");
}

/**
 * A new password ends its user's sessions, so this logs the reader in again with it. Should that
 * fail, the password has changed all the same, and the reader is asked to log in.
 * @param {() => Promise<unknown>} changePassword
 * @param {string} user
 * @param {string} password the new one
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

/** @returns {() => void} what stops it */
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

/** @returns {Login | null} null until the broker has been asked */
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
