/** The user's preferences: the light or dark theme, and the language. */

import { useState } from "preact/hooks";
import { emit } from "../lib/events.js";
import { html } from "../lib/html.js";
import { language, switchLanguage, t } from "../lib/language.js";

const KEY = "penstock-theme";
const root = document.documentElement;

/** @returns {void} */
export function restoreTheme() {
	const chosen = localStorage.getItem(KEY);
	if (chosen) root.dataset.theme = chosen;
	root.lang = language;
}

/**
 * The buttons that switch theme and language. The system's theme applies until one is chosen.
 * @returns {View}
 */
export function Preferences() {
	const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
	const [theme, setTheme] = useState(root.dataset.theme ?? system);
	const other = theme === "dark" ? "light" : "dark";
	const change = () => {
		localStorage.setItem(KEY, other);
		restoreTheme();
		setTheme(other);
		emit("theme");
	};
	return html`
		<button type="button" class="plain" onClick=${change}>
			${other === "dark" ? t("Dark theme") : t("Light theme")}
		</button>
		<button
			type="button"
			class="plain"
			lang=${language === "ja" ? "en" : "ja"}
			onClick=${() => switchLanguage()}
		>
			${language === "ja" ? "English" : "日本語"}
		</button>
	`;
}
