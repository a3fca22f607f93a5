/**
 * Runs a test against a real broker and a real Chromium, and has the helpers that drive the page.
 * PENSTOCK_BINARY selects the broker's build.
 */

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const PASSWORD = "correct horse";
/** A bridge whose remote broker refuses every connection. */
export const OFFLINE_BRIDGE = {
	url: "stomp://127.0.0.1:1",
	direction: "push",
	local: "out",
	remote: "far",
};
const TESTS = fileURLToPath(new URL("..", import.meta.url));
const BINARY = process.env.PENSTOCK_BINARY ?? `${TESTS}../build/penstock`;

export class Broker {
	httpPort = 0;

	constructor(directory, settings = []) {
		this.directory = directory;
		this.settings = settings;
	}

	/** Starts the broker. After a restart, the console has the same port. */
	async start() {
		const settings = [
			"listen.messaging=127.0.0.1:0",
			`listen.http=127.0.0.1:${this.httpPort}`,
			"auth.password_iterations=4096",
			"node.name=broker-1",
			"log.level=error",
			"attention.after_ms=1",
			...this.settings,
		].map((setting) => `--set=${setting}`);
		this.process = spawn(BINARY, ["serve", "--data", `${this.directory}/data`, ...settings], {
			env: { ...process.env, XDG_RUNTIME_DIR: this.directory, PENSTOCK_ADMIN_PASSWORD: PASSWORD },
			stdio: ["ignore", "pipe", "inherit"],
		});
		let banner = "";
		for await (const line of createInterface(this.process.stdout)) {
			banner += `${line}\n`;
			if (line.includes("  Data ")) break;
		}
		this.httpPort = /Console .*:(\d+)\//.exec(banner)[1];
		this.port = /Messaging +[^ ]*:(\d+)/.exec(banner)[1];
		this.url = `http://127.0.0.1:${this.httpPort}`;
		this.httpsUrl = /https:.*\d/.exec(banner)?.[0];
	}

	async end(signal) {
		if (this.process.exitCode !== null || this.process.signalCode) return this.process.exitCode;
		this.process.kill(signal);
		return (await once(this.process, "exit"))[0];
	}

	async rest(method, path, body) {
		const response = await fetch(`${this.url}/api/v1/${path}`, {
			method,
			headers: { Authorization: `Basic ${btoa(`admin:${PASSWORD}`)}` },
			body: body && JSON.stringify(body),
		});
		assert.ok(response.ok, `${method} ${path}: ${await response.clone().text()}`);
		return response.status === 204 ? null : response.json();
	}

	async send(queue, ...messages) {
		const list = messages.map((body) => (typeof body === "string" ? { body } : body));
		return (await this.rest("POST", `queues/${encodeURIComponent(queue)}/messages`, list)).ids;
	}

	async messages(queue) {
		return (await this.rest("GET", `queues/${queue}/messages`)).items;
	}

	async bodies(queue) {
		return (await this.messages(queue)).map((message) => message.body);
	}

	/** Connects a STOMP consumer that acknowledges nothing. */
	consumer(queue, headers = "") {
		const socket = connect(this.port, "127.0.0.1")
			.resume()
			.unref()
			.on("error", () => {});
		socket.write(`CONNECT\nlogin:admin\npasscode:${PASSWORD}\n\n\0`);
		socket.write(`SUBSCRIBE\ndestination:/queue/${queue}\nack:client\n${headers}\n\0`);
		return socket;
	}

	/** Sets a queue's attributes, sends messages to it, and nacks each of them once. */
	async fail(queue, attributes, cause, ...messages) {
		await this.rest("PUT", `queues/${queue}`, attributes);
		const ids = await this.send(queue, ...messages);
		const { lease } = await this.rest("POST", `queues/${queue}/receive`, { limit: ids.length });
		await this.rest("POST", `queues/${queue}/settle`, { lease, outcome: "nack", cause });
		return ids;
	}

	deadLetter(queue, cause, ...messages) {
		return this.fail(queue, { max_redeliveries: 0 }, cause, ...messages);
	}

	/** Runs a shell command as an operator on the broker's machine would. */
	shell(line) {
		const env = {
			...process.env,
			PATH: `${dirname(BINARY)}:${process.env.PATH}`,
			PENSTOCK_DATA: `${this.directory}/data`,
			XDG_RUNTIME_DIR: this.directory,
		};
		return promisify(execFile)("bash", ["-c", line.replace("-u admin", `-u 'admin:${PASSWORD}'`)], {
			env,
			cwd: this.directory,
		});
	}

	python(module, ...words) {
		const program = process.env.PYTHON ?? "/usr/bin/python3";
		return promisify(execFile)(program, ["-m", module, ...words], { cwd: TESTS });
	}

	/** Acts out the three mishaps of `make demo`. */
	actOutStories() {
		const program = process.env.PYTHON ?? "/usr/bin/python3";
		const script = `${TESTS}../packaging/demo_stories.py`;
		return promisify(execFile)(program, [script, this.url, this.port, PASSWORD]);
	}

	/** Receives messages that are ready, and acknowledges them. */
	async consume(path, limit = 100) {
		const { lease } = await this.rest("POST", `${path}/receive`, { limit });
		await this.rest("POST", `${path}/settle`, { lease, outcome: "ack" });
	}

	/** Runs a job on a queue to its end. */
	job(queue, action, fields = {}) {
		return this.rest("POST", `queues/${queue}/${action}?wait=20`, fields);
	}

	/** Runs the sample order application, which uses stomp.py. */
	application(verb, ...rest) {
		return this.python("support.orders", verb, this.port, ...rest);
	}
}

/** Uses the headless shell, since the full browser spends half of its time on its own windows. */
export function launchChromium(options) {
	const lookup = ["-c", "command -v chromium-headless-shell"];
	const executablePath = execFileSync("sh", lookup).toString().trim();
	return chromium.launch({ executablePath, ...options });
}

export async function logIn(page, password = PASSWORD) {
	await page.locator("[type=password]").fill(password);
	await page.locator("form button").click();
}

export async function logInAs(page, url, user, password = PASSWORD) {
	await page.goto(url);
	await page.getByLabel("User").fill(user);
	await logIn(page, password);
	await page.locator(".app-header").waitFor();
}

export function press(scope, name) {
	return scope.getByRole("button", { name, exact: true }).first().click();
}

export function follow(scope, name) {
	return scope.getByRole("link", { name, exact: true }).first().click();
}

export function field(scope, label) {
	return scope.getByLabel(label, { exact: true });
}

export async function pressKeys(page, ...keys) {
	for (const key of keys) await page.keyboard.press(key);
}

export async function typePassword(dialog, password, again = password) {
	await field(dialog, "New password").fill(password);
	await field(dialog, "Once more").fill(again);
}

/** Waits until the text is visible within the scope. */
export function sees(scope, text) {
	return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Presses a dialog's button, and waits for the dialog to close. */
export async function confirm(page, name) {
	await press(page.getByRole("dialog"), name);
	await page.getByRole("dialog").waitFor({ state: "detached" });
	// Move the pointer away, or it would pin the table row that was behind the dialog.
	await page.mouse.move(0, 0);
}

/** Presses a dialog's Save, and returns the body of the PATCH that it sends. */
export async function saved(page) {
	const [request] = await Promise.all([
		page.waitForRequest((it) => it.method() === "PATCH"),
		confirm(page, "Save"),
	]);
	return request.postDataJSON();
}

/** Waits until one column of the page's table reads as expected. */
export async function columnIs(page, index, expected) {
	const selector = `tbody td:nth-child(${index})`;
	await page
		.waitForFunction(
			([css, wanted]) =>
				JSON.stringify([...document.querySelectorAll(css)].map((it) => it.textContent)) === wanted,
			[selector, JSON.stringify(expected)],
		)
		.catch(async () => assert.deepEqual(await page.locator(selector).allTextContents(), expected));
}

/** Returns the contents of the file that `start` downloads. */
export async function downloaded(page, start) {
	const [download] = await Promise.all([page.waitForEvent("download"), start()]);
	return readFile(await download.path());
}

export function chooseFile(dialog, text) {
	return dialog
		.locator("[type=file]")
		.setInputFiles({ name: "chosen.json", mimeType: "text/plain", buffer: Buffer.from(text) });
}

export async function accessibilityFaults(page) {
	if (!(await page.evaluate("'axe' in globalThis"))) await page.evaluate(axe.source);
	// Every rule runs, but the elements that pass are neither described nor sent back.
	const violations = await page.evaluate(
		async () => (await globalThis.axe.run({ resultTypes: ["violations"] })).violations,
	);
	return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

/**
 * Declares a test with its own broker and browser. A script error or a violation of the
 * Content-Security-Policy fails it.
 */
export function consoleTest(name, body, { settings, ...options } = {}) {
	test(name, async (context) => {
		const broker = new Broker(await mkdtemp(`${tmpdir()}/penstock-`), settings);
		const browser = await launchChromium();
		context.after(async () => {
			await browser.close();
			await broker.end("SIGKILL");
			await rm(broker.directory, { recursive: true });
		});
		await broker.start();
		const viewport = { width: 1280, height: 800 };
		const page = await (await browser.newContext({ viewport, ...options })).newPage();
		const errors = [];
		page.setDefaultTimeout(20_000);
		page.on("pageerror", (error) => errors.push(error.stack));
		page.on("console", (line) => {
			// The browser logs each error response, and some tests provoke those.
			const refusal = line.text().startsWith("Failed to load resource");
			if (line.type() === "error" && !refusal) errors.push(line.text());
		});
		const visit = async (path) => {
			const first = page.url() === "about:blank";
			await page.goto(`${broker.url}/#/${path}`);
			if (first) await logIn(page);
			await page.locator(".app-header").waitFor();
		};

		const fixture = { broker, page, visit, dialog: page.getByRole("dialog") };
		// A step is a subtest that shares the broker and the browser.
		const step = (title, run) => context.test(title, () => run(fixture));

		await body({ ...fixture, step });

		assert.deepEqual(errors, []);
		assert.equal(await broker.end("SIGTERM"), 0);
	});
}
