/**
 * The broker's sentences on single sign-on and groups in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const SIGN_ON_MESSAGES = {
	"The group's name": "グループ名",
	"There is no group \"{1}\"; check the name, or create it first.":
		"グループ \"{1}\" は存在しません。名前を確認するか、先に作成してください。",
	"There would be more than {1} groups, which is the limit; delete one.":
		"グループが上限の {1} 件を超えます。どれかを削除してください。",
	"No admin would be left who can log in; first give another group that role.":
		"ログインできる管理者がいなくなります。先に別のグループにそのロールを付与してください。",
	"The user name or password is wrong; check both. If the password is an access token, it must be a signed JWT, and not an opaque one.":
		"ユーザー名またはパスワードが違います。両方を確認してください。パスワードがアクセストークンの場合は、不透明なトークンではなく署名付き JWT である必要があります。",
	"The token is for the audience \"{1}\"; get one for \"{2}\".":
		"トークンのオーディエンスは \"{1}\" です。\"{2}\" 向けのものを取得してください。",
	"The token is from the issuer \"{1}\"; get one from {2}.":
		"トークンの発行者は \"{1}\" です。{2} から取得してください。",
	"The token does not say when it is valid; have the identity provider give exp, and any nbf, as numbers.":
		"トークンに有効期間がありません。exp と、使う場合は nbf を数値で入れるように ID プロバイダーを設定してください。",
	"The token expired at {1}; get a new one.":
		"トークンは {1} に期限切れになりました。新しいものを取得してください。",
	"The token is not valid before {1}; check the clocks of the broker and the identity provider.":
		"トークンは {1} まで有効になりません。ブローカーと ID プロバイダーの時計を確認してください。",
	"The token is an ID token, or is not marked as an access token; send the access token.":
		"これは ID トークンであるか、アクセストークンであることを示していません。アクセストークンを送ってください。",
	"The token is bound to a key of its client, which the broker does not check; get a plain bearer token.":
		"トークンはクライアントの鍵に結び付けられていますが、ブローカーはそれを検証しません。通常の Bearer トークンを取得してください。",
	"The ID token names no user, or is for another client; check the client at the identity provider.":
		"ID トークンにユーザーがないか、別のクライアント向けです。ID プロバイダーのクライアント設定を確認してください。",
	"This login was not begun in this browser tab; log in again.":
		"このログインは、このタブで開始されたものではありません。もう一度ログインしてください。",
	"The identity provider refuses the broker as its client ({1}); check oidc.client_id and oidc.client_secret_file.":
		"ID プロバイダーがブローカーをクライアントとして認めません ({1})。oidc.client_id と oidc.client_secret_file を確認してください。",
	"The token's algorithm is \"{1}\"; have the identity provider sign with RS256, PS256, ES256 or a longer form of those.":
		"トークンのアルゴリズムは \"{1}\" です。RS256、PS256、ES256、またはそれらのより長い形式で署名するように ID プロバイダーを設定してください。",
	"The token has {1} bytes, and the limit is {2}; have the identity provider put fewer groups in it.":
		"トークンは {1} バイトで、上限は {2} です。含めるグループを減らすように ID プロバイダーを設定してください。",
	"The token is not a plain signed JWT; if it is opaque or encrypted, have the identity provider issue JWT access tokens for this broker's audience.":
		"トークンが通常の署名付き JWT ではありません。不透明なトークンや暗号化されたトークンの場合は、このブローカーのオーディエンス向けに JWT のアクセストークンを発行するように ID プロバイダーを設定してください。",
	"The identity provider does not answer at {1} ({2}); check that it is up, and check oidc.issuer and oidc.ca.":
		"ID プロバイダーが {1} で応答しません ({2})。稼働していることと、oidc.issuer と oidc.ca を確認してください。",
	"The identity provider's answer at {1}, of HTTP status {2}, is not what OpenID Connect prescribes; check oidc.issuer.":
		"{1} での ID プロバイダーの応答 (HTTP ステータス {2}) が OpenID Connect の規定と異なります。oidc.issuer を確認してください。",
	"The identity provider cannot be asked; try again later. The broker's log has the cause.":
		"ID プロバイダーに問い合わせできません。しばらくしてから再試行してください。原因はブローカーのログにあります。",
	"No present key of the identity provider has signed the token; get a new one from {1}.":
		"トークンは ID プロバイダーの現在の鍵で署名されていません。{1} から新しいものを取得してください。",
	"\"{1}\" is no URL of an identity provider; write oidc.issuer like https://login.example.com/realms/main.":
		"\"{1}\" は ID プロバイダーの URL ではありません。oidc.issuer は https://login.example.com/realms/main のように書いてください。",
	"The identity provider's address {1} has no TLS; use https://, or turn off oidc.require_tls.":
		"ID プロバイダーのアドレス {1} は TLS を使っていません。https:// を使うか、oidc.require_tls を無効にしてください。",
	"The identity provider calls itself \"{1}\"; set oidc.issuer to that.":
		"ID プロバイダーが示す発行者は \"{1}\" です。oidc.issuer をその値にしてください。",
	"The identity provider offers no login in a browser; leave oidc.client_id empty, and set oidc.audience.":
		"この ID プロバイダーはブラウザーでのログインを提供していません。oidc.client_id を空にして、oidc.audience を設定してください。",
	"The identity provider publishes no key that the broker can use; give it an RSA key of 2048 bits or more, or an EC key.":
		"ブローカーが使える鍵を ID プロバイダーが公開していません。2048 ビット以上の RSA 鍵か EC 鍵を用意してください。",
	"Single sign-on needs oidc.issuer, and oidc.client_id or oidc.audience; set them, or take oidc out of auth.source.":
		"シングルサインオンには oidc.issuer と、oidc.client_id または oidc.audience が必要です。設定するか、auth.source から oidc を外してください。",
	"The token has no usable name in the claim \"{1}\"; check oidc.name_claim.":
		"トークンのクレーム \"{1}\" に使える名前がありません。oidc.name_claim を確認してください。",
	"User \"{1}\" is in no group that has a role here; the identity provider names {2}. Ask an administrator to give one of them a role, in exactly that spelling.":
		"ユーザー \"{1}\" は、ここでロールを持つどのグループにも属していません。ID プロバイダーが示したグループは {2} です。このとおりの表記でいずれかにロールを付与するよう、管理者に依頼してください。",
	"User \"{1}\" has too many groups for a token; have the identity provider send only those that are assigned to the broker.":
		"ユーザー \"{1}\" のグループが多すぎてトークンに入りません。ブローカーに割り当てたグループだけを送るように ID プロバイダーを設定してください。",
	"The identity provider names no group of user \"{1}\" in the claim \"{2}\"; ask an administrator to check the user's groups, and oidc.groups_claim.":
		"ID プロバイダーはクレーム \"{2}\" でユーザー \"{1}\" のグループを示していません。ユーザーのグループと oidc.groups_claim の確認を管理者に依頼してください。",
	"The ID token belongs to another login; log in again.":
		"ID トークンは別のログインのものです。もう一度ログインしてください。",
	"The identity provider has refused the login ({1}); log in again.":
		"ID プロバイダーがログインを拒否しました ({1})。もう一度ログインしてください。",
	"The identity provider has sent no ID token; let the client use OpenID Connect there.":
		"ID プロバイダーから ID トークンが届きませんでした。そのクライアントで OpenID Connect を使えるようにしてください。",
	"Too many logins are waiting for the identity provider; try again in a few seconds.":
		"ID プロバイダーを待っているログインが多すぎます。数秒後に再試行してください。",
	"The access token of user \"{1}\" has expired; connect again with a new one.":
		"ユーザー \"{1}\" のアクセストークンは期限切れです。新しいトークンで接続し直してください。",
	"Single sign-on is not set up; put oidc in auth.source, and set oidc.client_id.":
		"シングルサインオンは設定されていません。auth.source に oidc を加え、oidc.client_id を設定してください。",
	"redirect_uri is no web address; give that of the console.":
		"redirect_uri が Web のアドレスではありません。コンソールのアドレスを指定してください。",
};
