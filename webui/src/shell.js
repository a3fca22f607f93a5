/** The frame around every page, and which page the URL names. */

import { useEffect, useRef } from "preact/hooks";
import { ResumeButton } from "./dialogs/pause.js";
import { html } from "./lib/html.js";
import { useLive } from "./lib/requests.js";
import { useRoute } from "./lib/route.js";
import { ConnectionsPage } from "./pages/connections.js";
import { DestinationsPage } from "./pages/destinations.js";
import { JobsPage } from "./pages/jobs.js";
import { MessagePage } from "./pages/message.js";
import { PlacePage } from "./pages/place.js";
import { PoliciesPage } from "./pages/policies.js";
import { Heading } from "./parts/layout.js";
import { Empty, PauseNotice, ProblemNotice } from "./parts/notices.js";
import { ThemeButton } from "./parts/theme.js";

/** @type {[string, string, Function][]} */
const SECTIONS = [
	["", "Destinations", DestinationsPage],
	["connections", "Connections", ConnectionsPage],
	["jobs", "Jobs", JobsPage],
	["policies", "Policies", PoliciesPage],
];

/** @returns {View} */
function UnknownPage() {
	return html`<${Heading} title="No such page" />
		<div class="card">
			<${Empty} title="This address leads nowhere"><a href="#/">Go to the destinations</a><//>
		</div>`;
}

/**
 * The paths follow those of the REST API.
 * @param {string[]} parts
 * @returns {{section?: string, page: Function, place?: Place, id?: string}}
 */
function resolve([first = "", name, ...rest]) {
	const page = SECTIONS.find(([section]) => section === first)?.[2];
	if (page && !name) return { section: first, page };
	if (!name || (first !== "queues" && first !== "topics")) return { page: UnknownPage };

	/** @type {Place} */
	const place = { type: first.slice(0, -1), name };
	if (first === "topics" && rest[0] === "subscriptions") [, place.subscription] = rest.splice(0, 2);
	if (!rest.length) return { section: "", page: PlacePage, place };
	if (rest.length !== 2 || rest[0] !== "messages") return { page: UnknownPage };
	return { section: "", page: MessagePage, place, id: rest[1] };
}

/**
 * @param {{user: string, onLogout: () => void}} props
 * @returns {View}
 */
export function Shell({ user, onLogout }) {
	const { parts, query } = useRoute();
	const { section, page, ...subject } = resolve(parts);
	/** @type {{data?: Broker, problem?: Error}} */
	const { data: broker, problem } = useLive("broker");
	const main = useRef(/** @type {HTMLElement | null} */ (null));
	const key = JSON.stringify(parts);
	useEffect(() => {
		if (!main.current?.contains(document.activeElement)) main.current?.focus();
		scrollTo(0, 0);
	}, [key]);
	const links = SECTIONS.map(
		([path, title]) =>
			html`<a href="#/${path}" aria-current=${path === section ? "page" : null}>${title}</a>`,
	);

	return html`<header class="top">
			<a class="brand" href="#/"><img src="/icon.svg" alt="" width="26" height="26" />Penstock</a>
			<nav aria-label="Sections">${links}</nav>
			<div class="row">
				${broker &&
				html`<span class="quiet" title="Version ${broker.version}">${broker.name}</span>`}
				<${ThemeButton} />
				<button type="button" class="plain" onClick=${onLogout}>Log out ${user}</button>
			</div>
		</header>
		<main class="stack" ref=${main} tabindex="-1">
			<${ProblemNotice} problem=${problem} always />
			${broker?.disk.full &&
			html`<p class="notice bad">
				<strong>The disk is at its limit.</strong> Producers wait until messages are consumed or
				deleted.
			</p>`}
			${broker?.pause &&
			html`<${PauseNotice} pause=${broker.pause} subject="Whole broker: ">
				<${ResumeButton} path="broker/resume" />
			<//>`}
			<${page} key=${key} broker=${broker} query=${query} ...${subject} />
		</main>`;
}
