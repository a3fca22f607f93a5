/**
 * An HTTP proxy between the browser and the broker. It records each change, and can lose a response
 * or stall an upload.
 */

import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { logIn, press } from "./support.js";

export class FaultProxy {
	/** The Idempotency-Key of each change, in order. */
	keys = [];
	/** If set, the next change reaches the broker, but the browser gets a 502. */
	losesResponse = false;
	/** Only this many bytes of the next change's body reach the broker. */
	stallsAfter = Infinity;

	/** Logs the page in through a new proxy. */
	static async open(broker, page) {
		const proxy = new FaultProxy();
		const server = createServer((incoming, outgoing) =>
			proxy.pass(broker, incoming, outgoing).catch(() => outgoing.destroy()),
		);
		await once(server.listen(0, "127.0.0.1").unref(), "listening");
		proxy.url = `http://127.0.0.1:${server.address().port}`;
		proxy.page = page;
		await page.goto(proxy.url);
		await logIn(page);
		await page.locator(".app-header").waitFor();
		return proxy;
	}

	/** Presses a button whose change reaches the broker, and waits for the 502 that hides that. */
	pressAndLose(scope, name) {
		this.losesResponse = true;
		const lost = this.page.waitForResponse((response) => response.status() === 502);
		return Promise.all([lost, press(scope, name)]);
	}

	async pass(broker, incoming, outgoing) {
		const { method, url, headers } = incoming;
		const body = await buffer(incoming);
		const isPreview = /dry_run(=|":)true/.test(url + body.subarray(0, 4096));
		const isChange = method !== "GET" && !isPreview && !/\/(session|test)$/.test(url);
		const loses = isChange && this.losesResponse;
		const passed = isChange ? this.stallsAfter : Infinity;
		if (isChange) {
			this.keys.push(headers["idempotency-key"]);
			[this.losesResponse, this.stallsAfter] = [false, Infinity];
		}
		const upstream = request(broker.url + url, { method, headers, agent: false });
		upstream.on("error", () => outgoing.destroy());
		outgoing.on("close", () => upstream.destroy());
		if (passed < body.length) upstream.write(body.subarray(0, passed));
		else upstream.end(body);
		const [response] = await once(upstream, "response");
		if (loses) outgoing.writeHead(502).end("The gateway lost the answer.");
		else response.pipe(outgoing.writeHead(response.statusCode, response.headers));
	}
}
