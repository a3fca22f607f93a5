/**
 * A real OpenID Connect provider, npm's oidc-provider, on a free port of loopback. As a program, it
 * prints its issuer and serves until its standard input ends.
 *
 * A POST to /control/NAME calls the method of that name with the JSON list in the body.
 */

import { constants, createHmac, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { json, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import Provider from "oidc-provider";

const AUDIENCE = "penstock";
const RESOURCE = "urn:penstock";
export const CLIENT_SECRET = "s3cret: +/%&";

const LOGIN_FORM = `<!doctype html><html lang="en"><title>Provider</title><form method="post">
<label>Account <input name="account"></label><button>Sign in</button>
<button name="cancel" value="yes">Cancel</button></form></html>`;

function newKey(type = "rsa", options = { modulusLength: 2048 }) {
	const { privateKey } = generateKeyPairSync(type, options);
	return { privateKey, jwk: { ...privateKey.export({ format: "jwk" }), kid: randomUUID() } };
}

function signature(algorithm, key, input) {
	const hash = `sha${algorithm.slice(2)}`;
	if (algorithm === "none") return Buffer.alloc(0);
	if (algorithm.startsWith("HS")) return createHmac(hash, key.jwk.n).update(input).digest();
	const pss = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: algorithm.slice(2) / 8 };
	const options = { dsaEncoding: "ieee-p1363", ...(algorithm.startsWith("PS") && pss) };
	return sign(hash, Buffer.from(input), { key: key.privateKey, ...options });
}

export class IdentityProvider {
	firstKey = newKey();
	servers = [];

	async start() {
		this.plainIssuer = `http://${await this.listen(createServer())}`;
		this.reset();
		return this;
	}

	async listen(server) {
		server.on("request", (request, response) => {
			this.serve(request, response).catch((error) => response.writeHead(500).end(error.stack));
		});
		this.servers.push(server);
		await once(server.listen(0, "127.0.0.1"), "listening");
		return `127.0.0.1:${server.address().port}`;
	}

	/** Moves to an https:// issuer until the next reset, and returns that. */
	async useTls(cert, key) {
		this.issuer = `https://${await this.listen(createTlsServer({ cert, key }))}`;
		this.configure({});
		return this.issuer;
	}

	reset() {
		this.issuer = this.plainIssuer;
		/** The keys that it publishes. The first signs. */
		this.keys = [this.firstKey];
		/** The claims of each person, by account. */
		this.accounts = {};
		this.options = { redirectUris: [], lifeSeconds: 600, refreshes: false };
		/** Replaces the answer to a path: "hang", or a status and a body. */
		this.faults = {};
		this.requests = {};
		this.configure({});
	}

	stop() {
		for (const server of this.servers) server.close().closeAllConnections();
	}

	clients() {
		const browser = {
			redirect_uris: ["http://localhost/unused", ...this.options.redirectUris],
			grant_types: ["authorization_code", "refresh_token"],
		};
		const service = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };
		return [
			{ client_id: "console", token_endpoint_auth_method: "none", ...browser },
			{ client_id: "confidential", client_secret: CLIENT_SECRET, ...browser },
			{ client_id: "shop", client_secret: "shop", ...service },
		];
	}

	/** Sessions and grants outlast this, since the library has one store for the process. */
	configure(options) {
		Object.assign(this.options, options);
		const life = this.options.lifeSeconds;
		const lives = ["AccessToken", "ClientCredentials", "IdToken"].map((kind) => [kind, life]);
		const long = ["Grant", "Interaction", "RefreshToken", "Session"].map((kind) => [kind, 3600]);
		const resourceServer = { audience: AUDIENCE, scope: "", accessTokenFormat: "jwt" };
		this.provider = new Provider(this.issuer, {
			clients: this.clients(),
			jwks: { keys: this.keys.map(({ jwk }) => jwk) },
			cookies: { keys: ["not a secret"] },
			ttl: Object.fromEntries([...lives, ...long]),
			claims: { profile: ["preferred_username", "groups", "realm_access"] },
			pkce: { required: () => true },
			issueRefreshToken: () => this.options.refreshes,
			interactions: { url: (_, { uid }) => `/interaction/${uid}` },
			findAccount: (_, sub) =>
				this.accounts[sub] && { accountId: sub, claims: () => ({ ...this.accounts[sub], sub }) },
			extraTokenClaims: (_, token) => this.accounts[token.accountId ?? token.clientId],
			renderError: (context, error) => void (context.body = error),
			features: {
				devInteractions: { enabled: false },
				clientCredentials: { enabled: true },
				resourceIndicators: { getResourceServerInfo: () => resourceServer },
			},
		});
		this.handle = this.provider.callback();
	}

	async serve(request, response) {
		const { pathname } = new URL(request.url, this.issuer);
		const [, first, name] = pathname.split("/");
		const fault = this.faults[pathname];
		this.requests[pathname] = (this.requests[pathname] ?? 0) + 1;
		if (first === "control") {
			response.end(JSON.stringify((await this[name](...(await json(request)))) ?? null));
		} else if (first === "interaction") {
			await this.interact(request, response);
		} else if (!fault) {
			await this.handle(request, response);
		} else if (fault !== "hang") {
			response.writeHead(fault[0]).end(fault[1]);
		}
	}

	/** Asks only for an account's name, and consents to whatever the client wants. */
	async interact(request, response) {
		const { params, prompt, session } = await this.provider.interactionDetails(request, response);
		if (prompt.name === "login" && request.method === "GET") {
			response.writeHead(200, { "Content-Type": "text/html" }).end(LOGIN_FORM);
			return;
		}
		const form = new URLSearchParams(await text(request));
		const accountId = form.get("account") ?? session.accountId;
		const grant = new this.provider.Grant({ accountId, clientId: params.client_id });
		grant.addOIDCScope(params.scope);
		const result = form.has("cancel")
			? { error: "access_denied", error_description: "<b>cancelled</b>" }
			: { login: { accountId }, consent: { grantId: await grant.save() } };
		await this.provider.interactionFinished(request, response, result);
	}

	/** Null claims remove the account. */
	setAccount(name, claims) {
		this.accounts[name] = claims ?? undefined;
	}

	setFault(path, fault) {
		this.faults[path] = fault;
	}

	requestCount(path) {
		return this.requests[path] ?? 0;
	}

	/** Signs with a new key from now on, and still publishes the others. */
	rotate() {
		this.keys.unshift(newKey());
		this.configure({});
	}

	withdrawOldKeys() {
		this.keys.length = 1;
		this.configure({});
	}

	/** Publishes a further key, and returns its id. */
	addKey(type, options) {
		this.keys.push(newKey(type, options));
		this.configure({});
		return this.keys.at(-1).jwk.kid;
	}

	/** The access token that the library issues to the service `shop`. */
	async serviceToken(isOpaque) {
		const response = await fetch(`${this.issuer}/token`, {
			method: "POST",
			headers: { Authorization: `Basic ${btoa("shop:shop")}` },
			body: new URLSearchParams({
				grant_type: "client_credentials",
				...(!isOpaque && { resource: RESOURCE }),
			}),
		});
		return (await response.json()).access_token;
	}

	/** Signs what the library would not, such as another provider's kind of token. Null omits. */
	mint(claims, header) {
		const key = this.keys.find(({ jwk }) => jwk.kid === header.kid) ?? this.keys[0];
		const exp = Date.now() / 1000 + this.options.lifeSeconds;
		const head = { alg: "RS256", typ: "at+jwt", kid: key.jwk.kid, ...header };
		const input = [head, { iss: this.issuer, aud: AUDIENCE, sub: "ann", exp, ...claims }]
			.map((part) => JSON.stringify(part, (_, value) => value ?? undefined))
			.map((part) => Buffer.from(part).toString("base64url"))
			.join(".");
		return `${input}.${signature(head.alg, key, input).toString("base64url")}`;
	}
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
	const provider = await new IdentityProvider().start();
	process.stdout.write(`${provider.issuer}\n`);
	process.stdin.on("end", () => provider.stop()).resume();
}
