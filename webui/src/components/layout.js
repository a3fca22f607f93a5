/** The building blocks of pages: headings, cards, statistics, key-value lists and tabs. */

import { useEffect } from "preact/hooks";
import { age, destinationName, time } from "../lib/format.js";
import { html } from "../lib/html.js";
import { t } from "../lib/language.js";
import { destinationUrl } from "../lib/route.js";

/**
 * @param {{title: string, breadcrumbs?: View[], badge?: View, children?: View}} props
 * @returns {View}
 */
export function Heading({ title, breadcrumbs, badge, children }) {
	useEffect(() => {
		document.title = `${title} · Penstock`;
	}, [title]);
	return html`
		<div>
			${breadcrumbs &&
			html`
				<nav class="breadcrumbs" aria-label=${t("Breadcrumbs")}>
					${breadcrumbs.map((crumb, index) => [index ? " / " : "", crumb])}
				</nav>
			`}
			<div class="row">
				<div class="row grow">
					<h1>${title}</h1>
					${badge}
				</div>
				<div class="row">${children}</div>
			</div>
		</div>
	`;
}

/**
 * @param {{title: string, tools?: View, children?: View}} props
 * @returns {View}
 */
export function Card({ title, tools, children }) {
	return html`
		<section class="card" aria-label=${title}>
			<header class="row">
				<h2 class="grow">${title}</h2>
				<div class="row">${tools}</div>
			</header>
			${children}
		</section>
	`;
}

/**
 * @param {{items: [string, View][], bare?: boolean}} props `bare` omits the card around them
 * @returns {View}
 */
export function Stats({ items, bare }) {
	return html`
		<dl class=${bare ? "stats" : "card stats"}>
			${items.map(
				([name, value]) => html`
					<div>
						<dt>${name}</dt>
						<dd>${value}</dd>
					</div>
				`,
			)}
		</dl>
	`;
}

/**
 * A description list. Items whose value is null or undefined are left out.
 * @param {{items: [View, View][]}} props
 * @returns {View}
 */
export function KeyValues({ items }) {
	const known = items.filter(([, value]) => value !== null && value !== undefined);
	return html`
		<dl class="card-body key-values">
			${known.map(
				([name, value]) => html`
					<dt>${name}</dt>
					<dd>${value}</dd>
				`,
			)}
		</dl>
	`;
}

/**
 * @param {{destination: DestinationRef}} props
 * @returns {View}
 */
export function DestinationLink({ destination }) {
	return html`<a href=${destinationUrl(destination)}>${destinationName(destination)}</a>`;
}

/**
 * @param {{id: string}} props
 * @returns {View}
 */
export function JobLink({ id }) {
	return html`<a href="#/jobs?job=${id}">${t("Job {id}", { id })}</a>`;
}

/**
 * How long ago something happened, with the time as a tooltip.
 * @param {{at: string}} props
 * @returns {View}
 */
export function Ago({ at }) {
	return html`<span title=${time(at)}>${t("{age} ago", { age: age(at) })}</span>`;
}

/**
 * Links that set the URL's `tab` parameter. The first tab is the default.
 * @param {{tabs: [string, string][], current: string}} props
 * @returns {View}
 */
export function Tabs({ tabs, current }) {
	const path = location.hash.split("?")[0];
	return html`
		<nav class="tabs" aria-label=${t("Parts of this page")}>
			${tabs.map(
				([tab, title], index) => html`
					<a
						href=${index ? `${path}?tab=${tab}` : path}
						aria-current=${tab === current ? "page" : null}
					>
						${title}
					</a>
				`,
			)}
		</nav>
	`;
}
