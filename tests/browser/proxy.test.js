/** The console under a sub-path, behind real nginx and HAProxy with the recipes of the manual. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { IdentityProvider } from "../support/identity_provider.js";
import {
	accessibilityFaults,
	consoleTest,
	downloaded,
	field,
	follow,
	logInAs,
	PASSWORD,
	press,
	sees,
} from "./support.js";

const NAME = "a//../50%2F\\b";
const TRUSTING = ["http.base_path=/mq", "http.trusted_proxies=127.0.0.1"];

const provider = await new IdentityProvider().start();
after(() => provider.stop());
const SIGNING_ON = [
	"auth.source=local,oidc",
	`oidc.issuer=${provider.issuer}`,
	"oidc.client_id=console",
	"directory.admin_groups=admins",
];

/** Runs `body` with the console's URL at a proxy that keeps or strips the path. */
async function behind(kind, mode, broker, body) {
	const words = [kind, mode, `${broker.directory}/proxy`, broker.httpPort, broker.port];
	const proxy = spawn(
		process.env.PYTHON ?? "/usr/bin/python3",
		["-m", "support.reverse_proxy", ...words],
		{ cwd: fileURLToPath(new URL("..", import.meta.url)), stdio: ["pipe", "pipe", "inherit"] },
	);
	const exit = once(proxy, "exit");
	try {
		const { value: url } = await createInterface(proxy.stdout)[Symbol.asyncIterator]().next();
		assert.ok(url, "the proxy did not start");
		await body(url);
	} finally {
		proxy.stdin.end();
		await exit;
	}
}

/** Browses, downloads and pauses a queue, the last with the lines that the console copies. */
async function useQueue({ broker, page, dialog }, url) {
	const [id] = await broker.send(NAME, "first");
	const queue = `${url}/#/queues/${encodeURIComponent(NAME)}`;
	await page.goto(`${queue}/messages/${id}`);
	assert.equal(String(await downloaded(page, () => follow(page, "Download"))), "first");

	await page.goto(queue);
	await press(page, "Pause…");
	const [command, curl] = await dialog.locator(".snippet pre").allTextContents();
	const authority = `${broker.directory}/proxy/authority.pem`;
	const state = async () => (await broker.rest("GET", `queues/${encodeURIComponent(NAME)}`)).pause;
	await page.keyboard.press("Escape");

	assert.ok(command.includes(`--url ${url}`), command);
	await broker.shell(`PENSTOCK_CA=${authority} PENSTOCK_PASSWORD='${PASSWORD}' ${command}`);
	assert.ok(await state());
	await broker.rest("POST", `queues/${encodeURIComponent(NAME)}/resume`);
	await broker.shell(`${curl} --noproxy '*' --cacert ${authority}`);
	assert.ok(await state());
	await page.getByRole("button", { name: "Resume" }).first().waitFor();
}

async function sessionCookies(page) {
	const cookies = await page.context().cookies();
	return cookies
		.filter(({ name }) => name.includes("penstock"))
		.map(({ path, secure }) => ({ path, secure }));
}

/** Logs in at the provider and out again. `cookie` is what the session's cookie must be like. */
async function signOnAndOff(page, url, cookie) {
	provider.configure({ redirectUris: [`${url}/`] });
	provider.setAccount("ann", { preferred_username: "ann", groups: ["admins"] });
	await press(page, "Log in with single sign-on");
	await field(page, "Account").fill("ann");
	await press(page, "Sign in");
	await sees(page, "Log out ann");
	assert.deepEqual(await sessionCookies(page), [cookie]);
	assert.equal(page.url(), `${url}/#/settings`);

	await page.reload();
	await press(page, "Log out ann");
	await page.locator("[type=password]").waitFor();
	assert.deepEqual(await sessionCookies(page), []);
}

for (const [kind, mode, settings] of [
	["nginx", "strip", []],
	["nginx", "keep", TRUSTING],
	["haproxy", "keep", TRUSTING],
]) {
	consoleTest(
		`the console and single sign-on work behind ${kind}, set to ${mode} its path`,
		(fixture) =>
			behind(kind, mode, fixture.broker, async (url) => {
				const { page } = fixture;
				const requested = [];
				page.on("request", (request) => requested.push(request.url()));
				const events = page.waitForResponse(`${url}/api/v1/events`);

				await logInAs(page, url, "admin");
				assert.ok((await events).ok());
				await useQueue(fixture, url);
				await page.goto(`${url}/#/settings`);
				const card = page.getByRole("region", { name: "How the broker sees you" });
				await sees(card, "/mq/");

				const cookie = { path: "/mq/api/v1", secure: mode === "keep" };
				assert.deepEqual(await sessionCookies(page), [cookie]);
				assert.equal(await card.getByText("http.trusted_proxies").count(), +(mode === "strip"));
				assert.deepEqual(await accessibilityFaults(page), []);
				assert.deepEqual(
					requested.filter((it) => !it.startsWith(url)),
					[],
				);
				await press(page, "Log out admin");
				await page.locator("[type=password]").waitFor();
				assert.deepEqual(await page.context().cookies(), []);

				await signOnAndOff(page, url, cookie);
			}),
		{ settings: [...settings, ...SIGNING_ON], ignoreHTTPSErrors: true },
	);
}
