/** Light or dark: the system's choice, until the reader makes one. */

import { useState } from "preact/hooks";
import { html } from "../lib/html.js";

const KEY = "penstock-theme";
const root = document.documentElement;

/** @returns {void} */
export function restoreTheme() {
	const chosen = localStorage.getItem(KEY);
	if (chosen) root.dataset.theme = chosen;
}

/** @returns {View} */
export function ThemeButton() {
	const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
	const [theme, setTheme] = useState(root.dataset.theme ?? system);
	const other = theme === "dark" ? "light" : "dark";
	const change = () => {
		localStorage.setItem(KEY, other);
		restoreTheme();
		setTheme(other);
	};
	return html`<button type="button" class="plain" onClick=${change}>
		${other === "dark" ? "Dark" : "Light"} theme
	</button>`;
}
