/** Starts the console, and keeps track of who is logged in. */

import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { call, session } from "./lib/api.js";
import { html } from "./lib/html.js";
import { setReader } from "./lib/rights.js";
import { LoginPage } from "./pages/login.js";
import { restoreTheme } from "./parts/theme.js";
import { Shell } from "./shell.js";

/** @returns {View} */
function Console() {
	const [login, setLogin] = useState(
		/** @type {Partial<Session & {expired: true}> | null} */ (null),
	);
	useEffect(() => {
		call("GET", "session").then(setLogin, () => setLogin({}));
		const expire = () => setLogin((now) => (now?.user ? { expired: true } : now));
		session.addEventListener("expired", expire);
	}, []);
	const logOut = () => call("DELETE", "session").then(() => setLogin({}), () => setLogin({}));

	if (!login) return null;
	if (!login.user) return html`<${LoginPage} expired=${login.expired} onLogin=${setLogin} />`;
	setReader(/** @type {Session} */ (login));
	return html`<${Shell} onLogout=${logOut} />`;
}

restoreTheme();
render(html`<${Console} />`, document.body);
