/**
 * The broker's sentences on management, logins and settings in Japanese, by their templates.
 * @type {Record<string, string>}
 */
export const ADMIN_MESSAGES = {
	"There is no user \"{1}\"; check the name, or create it first.":
		"ユーザー \"{1}\" は存在しません。名前を確認するか、先に作成してください。",
	"The user's name": "ユーザー名",
	"A login cannot carry a name with a colon, or a space at either end; leave that out.":
		"コロンを含む名前や、先頭か末尾に空白がある名前ではログインできません。取り除いてください。",
	"The audit trail uses the name \"{1}\" for those without a login; choose another.":
		"名前 \"{1}\" は、ログインのない操作を表すために監査ログが使っています。別の名前にしてください。",
	"A new user needs a role and a password; give both. For one that logs in by a certificate or a directory, the password is null.":
		"新しいユーザーにはロールとパスワードの両方を指定してください。証明書またはディレクトリでログインするユーザーでは、パスワードを null にします。",
	"There are {1} users, which is the limit; delete one.":
		"ユーザー数が上限の {1} に達しています。どれかを削除してください。",
	"User \"{1}\" is the last admin; give another user that role first.":
		"ユーザー \"{1}\" は最後の管理者です。先にほかのユーザーを管理者にしてください。",
	"User \"{1}\" is the last admin that is known to be able to log in; first give \"{2}\" a password, or have it log in by its certificate or directory.":
		"ユーザー \"{1}\" は、ログインできると分かっている最後の管理者です。先に \"{2}\" にパスワードを設定するか、証明書またはディレクトリでログインさせてください。",
	"No admin could log in with these settings; keep local in auth.source and an admin with a password, or set directory.admin_groups.":
		"この設定では管理者が誰もログインできなくなります。auth.source の local とパスワードのある管理者を残すか、directory.admin_groups を設定してください。",
	"This needs a stored user, and \"{1}\" is none; name an owner, or have an administrator create one without a password.":
		"登録済みのユーザーが必要ですが、\"{1}\" は登録されていません。所有者を指定するか、パスワードなしのユーザーの作成を管理者に依頼してください。",
	"A token cannot make a token; log in with the password.":
		"トークンでトークンを作成することはできません。パスワードでログインしてください。",
	"The token's name": "トークン名",
	"The role {1} may {2}, which user \"{3}\" may not; choose a lesser role.":
		"{+1}ロールには{+2}の権限がありますが、ユーザー \"{3}\" にはありません。より権限の少ないロールを選んでください。",
	"A token has to expire within ten years from now; choose another time.":
		"トークンの有効期限は、今から 10 年以内の日時にしてください。",
	"User \"{1}\" has {2} tokens, which is the limit; delete one.":
		"ユーザー \"{1}\" のトークン数が上限の {2} に達しています。どれかを削除してください。",
	"You have no token {1}; list the tokens for their ids.":
		"トークン {1} はありません。トークンの一覧で ID を確認してください。",
	"An operator closed this connection; connect again.":
		"オペレーターがこの接続を切断しました。接続し直してください。",
	"There is no connection {1}; it may have closed already.":
		"接続 {1} はありません。既に切断された可能性があります。",
	"A part of the audit trail cannot be read; restore a backup, or run \"penstock store check --salvage DIR\".":
		"監査ログの一部を読み取れません。バックアップから復元するか、\"penstock store check --salvage DIR\" を実行してください。",
	"There is no bridge \"{1}\"; check the name, or create it first.":
		"ブリッジ \"{1}\" は存在しません。名前を確認するか、先に作成してください。",
	"The bridge's name": "ブリッジ名",
	"The bridge's name has more than {1} bytes; shorten it.":
		"ブリッジ名が {1} バイトを超えています。短くしてください。",
	"url has changed, and a stored password is not sent elsewhere; give password again, or null.":
		"url が変更されました。保存済みのパスワードは別の接続先には送りません。password を入力し直すか、null にしてください。",
	"There are {1} bridges, which is the limit; delete one.":
		"ブリッジ数が上限の {1} に達しています。どれかを削除してください。",
	"The bridge has a subscription to its topic; to change direction, local or local_type, delete it and create another.":
		"このブリッジはトピックにサブスクリプションを持っています。direction、local、local_type を変えるには、削除して作り直してください。",
	"{1} holds messages that the bridge has not carried; let it, or delete with force.":
		"{+1} には、ブリッジがまだ運んでいないメッセージがあります。運び終わるのを待つか、force を指定して削除してください。",
	"The name": "名前",
	"The topic's name": "トピック名",
	"The client id before the colon": "コロンの前のクライアント ID",
	"{1} belongs to a connection; choose another id.":
		"{+1} は接続が所有しています。別の ID にしてください。",
	"There is no factory \"{1}\"; check the name, or create it first.":
		"ファクトリー \"{1}\" は存在しません。名前を確認するか、先に作成してください。",
	"tls is true, and this broker has no port for that; set listen.messaging_tls, or give addresses.":
		"tls が true ですが、このブローカーには TLS のポートがありません。listen.messaging_tls を設定するか、addresses を指定してください。",
	"There are {1} factories, which is the limit; delete one.":
		"ファクトリー数が上限の {1} に達しています。どれかを削除してください。",
	"The host in \"{1}\" may have only letters, digits, dots and hyphens.":
		"\"{1}\" のホスト名に使えるのは、英字、数字、ドット、ハイフンだけです。",
	"addresses: {1}": "addresses: {+1}",
	"The factory's name": "ファクトリー名",
	"JNDI cannot bind a factory whose name has a comma, or a space at either end; leave that out.":
		"カンマを含む名前や、先頭か末尾に空白がある名前のファクトリーは JNDI にバインドできません。取り除いてください。",
	"\"{1}\" is paused for producers; resume that, and keep only its consumers paused.":
		"\"{1}\" はプロデューサーが一時停止中です。プロデューサーを再開し、コンシューマーだけを一時停止にしてください。",
	"\"{1}\" was deleted during the import, with the messages that it had taken; import the file again.":
		"\"{1}\" はインポート中に、取り込み済みのメッセージごと削除されました。もう一度ファイルをインポートしてください。",
	"{1} has no subscription, so it would keep nothing; create one first.":
		"{+1} にはサブスクリプションがないため、何も残りません。先に作成してください。",
	"Imports that are all or none may hold {1} bytes; use in_batches, or raise limits.transaction_bytes.":
		"一括インポートの上限は {1} バイトです。分割してインポートする (in_batches) か、limits.transaction_bytes を上げてください。",
	"Penstock does not support receiving from a list or wildcard over HTTP; name one queue.":
		"HTTP では、リストやワイルドカードからの受信に対応していません。キューを 1 つ指定してください。",
	"Lease {1} is another user's; settle it with the login that received it.":
		"リース {1} はほかのユーザーのものです。受信したときのログインで確定してください。",
	"{1} has no lease {2}; it has been settled or has run out, so receive again.":
		"{+1} にリース {2} はありません。確定済みか期限切れのため、受信し直してください。",
	"Lease {1} does not hold message {2}, so nothing was settled; leave that one out.":
		"リース {1} にメッセージ {2} は含まれないため、何も確定していません。そのメッセージを除いてください。",
	"The Idempotency-Key": "Idempotency-Key の値",
	"To retry from one origin, give filter.origin with its type. {1}":
		"特定の発生元の分を再試行するには、filter.origin を種類とともに指定してください。{+1}",
	"Job {1} is on a destination that user \"{2}\" has no grant on; ask an administrator for one.":
		"ユーザー \"{2}\" には、ジョブ {1} の宛先に対する権限がありません。管理者に依頼してください。",
	"There is no node \"{1}\"; list the nodes for their names.":
		"ノード \"{1}\" は存在しません。ノードの一覧で名前を確認してください。",
	"This broker runs alone; set cluster.listen to join a cluster.":
		"このブローカーは単独で動作しています。クラスターに参加するには cluster.listen を設定してください。",
	"Node \"{1}\" is {2}; start it, or ask it itself.":
		"ノード \"{1}\" は{+2}です。起動するか、そのノードに直接要求してください。",
	"No other node could take its destinations; start or resume one.":
		"宛先を引き継げるノードがほかにありません。ノードを起動するか再開してください。",
	"Node \"{1}\" is {2}; stop it first.": "ノード \"{1}\" は{+2}です。先に停止してください。",
	"There is no policy \"{1}\"; check the pattern, or create it first.":
		"ポリシー \"{1}\" は存在しません。パターンを確認するか、先に作成してください。",
	"No policy \"{1}\" applies to the destinations that you are granted; check the pattern, or ask an administrator.":
		"権限のある宛先に適用されるポリシー \"{1}\" はありません。パターンを確認するか、管理者に問い合わせてください。",
	"{1} Nothing was changed.": "{+1}何も変更していません。",
	"The certificate in {1} is valid only from {2} to {3}; give a current one.":
		"{1} の証明書の有効期間は {2} から {3} までです。現在有効な証明書を指定してください。",
	"Another change of settings is being tested; try again in a few seconds.":
		"別の設定変更を検証中です。数秒後に再試行してください。",
	"{1} is for one node, and the others are for all; change it in a request of its own.":
		"{1} はノードごとの設定で、ほかは全ノード共通の設定です。分けて変更してください。",
	"{1} cannot change while the broker runs; change it in the configuration file, and restart.":
		"{1} はブローカーの稼働中には変更できません。設定ファイルで変更し、再起動してください。",
	"There is no schedule {1}; it may have ended.":
		"スケジュール {1} はありません。すでに終了した可能性があります。",
	"The schedules have moved to another node, or were deleted; try again.":
		"スケジュールが別のノードへ移ったか、削除されました。もう一度お試しください。",
	"There is no transaction {1}; it may have ended.":
		"トランザクション {1} はありません。既に終了した可能性があります。",
	"Transaction {1} is {2}; force its commit or rollback first.":
		"トランザクション {1} は{+2}です。先にコミットまたはロールバックを強制してください。",
	"{1} is open to the network without TLS, so passwords and messages can be read on their way; use listen.{2}, and keep listen.{3} on loopback.":
		"{1} は TLS なしでネットワークに公開されているため、パスワードやメッセージを途中で読まれるおそれがあります。listen.{2} を使い、listen.{3} はループバックに限定してください。",
	"A certificate in {1} {2} at {3}; replace it, and run \"penstock broker reload\".":
		"{1} の証明書は {3} に{+2}。証明書を入れ替え、\"penstock broker reload\" を実行してください。",
	"Bridge \"{1}\" carries nothing. {2}": "ブリッジ \"{1}\" は何も運んでいません。{+2}",
	"Node \"{1}\" is {2}; {3}.": "ノード \"{1}\" は{+2}です。{+3}。",
	"start it, or run \"penstock node forget\" if it is gone for good":
		"起動するか、今後使わない場合は \"penstock node forget\" を実行してください",
	"check the network, and its cluster.address":
		"ネットワークと、そのノードの cluster.address を確認してください",
	"The user name or password is wrong; check both.":
		"ユーザー名またはパスワードが正しくありません。両方を確認してください。",
	"The directory of users cannot be asked; try again later. The broker's log has the cause.":
		"ユーザーのディレクトリに問い合わせできません。しばらくしてから再試行してください。原因はブローカーのログにあります。",
	"The audit trail reserves that name; use another account.":
		"その名前は監査ログが予約しています。別のアカウントを使ってください。",
	"Too many passwords are waiting to be checked; try again in a few seconds.":
		"確認待ちのパスワードが多すぎます。数秒後に再試行してください。",
	"Too many wrong passwords came from this address for that user; try again in {1} s.":
		"このアドレスから、そのユーザーの誤ったパスワードが続けて送られました。{1} 秒後に再試行してください。",
	"The password is right, but the account {1}; see to that in the directory.":
		"パスワードは正しいものの、アカウント{+1}。ディレクトリ側で対処してください。",
	"The password is right, but the user is in no group that has a role here; ask an administrator.":
		"パスワードは正しいものの、ロールのあるグループにユーザーが属していません。管理者に問い合わせてください。",
	"A password needs at least {1} characters and at most {2} bytes, with no NUL; choose another.":
		"パスワードは {1} 文字以上 {2} バイト以下とし、NUL を含めないでください。",
	"The certificate in {1} cannot be used: {2}; have one issued with an EC key, or RSA of 2048 bits or more.":
		"{1} の証明書は使えません ({+2})。EC 鍵、または 2048 ビット以上の RSA 鍵で発行し直してください。",
	"tls.client_crl is set without tls.client_ca; set that too.":
		"tls.client_crl には tls.client_ca が必要です。あわせて設定してください。",
	"tls.require_client_certificate would turn everyone away; set tls.client_ca too.":
		"このままでは tls.require_client_certificate がすべての接続を拒否します。tls.client_ca も設定してください。",
	"tls.key is set without tls.certificate; set both, or neither.":
		"tls.key だけが設定されています。tls.certificate と両方を設定するか、両方とも外してください。",
	"Cannot make a certificate: {1}; check node.aliases, or set tls.certificate.":
		"証明書を作成できません ({+1})。node.aliases を確認するか、tls.certificate を設定してください。",
	"OpenSSL cannot encrypt with AES-256-GCM; check its configuration.":
		"OpenSSL が AES-256-GCM で暗号化できません。OpenSSL の設定を確認してください。",
	"is disabled": "が無効になっています",
	"has expired": "の有効期限が切れています",
	"is locked": "がロックされています",
	"needs a new password": "のパスワード変更が必要です",
	"check ldap.url, that the server is up, and that ldap.ca vouches for it under that name":
		"ldap.url、サーバーが稼働していること、その名前の証明書を ldap.ca が保証していることを確認してください",
	"LDAP at {1} failed to {2}: {3}; {4}.": "{1} の LDAP で{+2}に失敗しました ({3})。{+4}。",
	"let the broker in": "ブローカーのログイン",
	"check ldap.bind_dn and ldap.password_file":
		"ldap.bind_dn と ldap.password_file を確認してください",
	"set up TLS": "暗号化 (TLS) の準備",
	"check ldap.ca": "ldap.ca を確認してください",
	"check ldap.url": "ldap.url を確認してください",
	"start TLS": "暗号化 (StartTLS) の開始",
	"use ldaps://, or give the server a certificate":
		"ldaps:// を使うか、サーバーに証明書を設定してください",
	"ldap.bind_dn is set; set ldap.password_file too.":
		"ldap.bind_dn が設定されています。ldap.password_file も設定してください。",
	"auth.source has ldap; set ldap.url and ldap.base too.":
		"auth.source に ldap があります。ldap.url と ldap.base も設定してください。",
	"write ldap.url like ldaps://HOST": "ldap.url は ldaps://HOST の形式で指定してください",
	"check ldap.base, and that ldap.bind_dn may read it":
		"ldap.base と、ldap.bind_dn がそれを読めることを確認してください",
	"check ldap.user_filter and ldap.user_attribute":
		"ldap.user_filter と ldap.user_attribute を確認してください",
	"check a password": "パスワードの確認",
	"look at the server's log": "サーバーのログを確認してください",
	"search for groups": "グループの検索",
	"check ldap.base and ldap.group_base, and that ldap.bind_dn may read them":
		"ldap.base と ldap.group_base、および ldap.bind_dn がそれらを読めることを確認してください",
	"check ldap.group_filter, and the server's log":
		"ldap.group_filter とサーバーのログを確認してください",
	"list the user's groups": "所属グループの取得",
	"raise its size limit for ldap.bind_dn":
		"ldap.bind_dn に対するサーバーの件数上限を上げてください",
	"Several groups in LDAP have the name \"{1}\" ({2}; {3}), so it gives no role; give the group's DN, or set ldap.group_base.":
		"LDAP に \"{1}\" という名前のグループが複数あるため ({2}、{+3})、ロールを与えられません。グループの DN を指定するか、ldap.group_base を設定してください。",
	"and others": "ほか",
	"LDAP has no group \"{1}\"; check that DN, that ldap.bind_dn may read it, and that a semicolon parts it from the next group.":
		"LDAP にグループ \"{1}\" がありません。DN が正しいこと、ldap.bind_dn が読めること、次のグループとセミコロンで区切られていることを確認してください。",
	"ldap.group_filter finds the same groups for everyone; put {dn} or {user} in it.":
		"この ldap.group_filter では全員が同じグループに一致します。{dn} または {user} を含めてください。",
	"read the PAM service": "PAM サービスとして読み取り",
	"The PAM service in {1} failed: {2}; check its modules, and that the broker may read their files.":
		"{1} の PAM サービスが失敗しました ({2})。モジュールと、ブローカーがそのファイルを読めることを確認してください。",
	"The PAM service in {1} lets in a user that does not exist; correct it.":
		"{1} の PAM サービスは、存在しないユーザーのログインを許可します。修正してください。",
	"no reason is known": "原因は不明",
	"Certificate {1} in {2} is damaged ({3}); copy the file again.":
		"{2} の {1} 番目の証明書が破損しています ({+3})。ファイルをコピーし直してください。",
	"{1} has no line -----BEGIN CERTIFICATE-----; give a PEM file, which openssl can make of DER or PKCS #12.":
		"{1} に -----BEGIN CERTIFICATE----- の行がありません。PEM ファイルを指定してください。DER や PKCS #12 からは openssl で変換できます。",
	"Revocation list {1} in {2} is damaged ({3}); copy the file again.":
		"{2} の {1} 番目の失効リストが破損しています ({+3})。ファイルをコピーし直してください。",
	"{1} has no line -----BEGIN X509 CRL-----; give a PEM file, which \"openssl crl -inform DER\" can make.":
		"{1} に -----BEGIN X509 CRL----- の行がありません。PEM ファイルを指定してください。\"openssl crl -inform DER\" で変換できます。",
	"{1} {2}.": "{1} {+2}。",
	"has a key that is not that of the first certificate; give the two that belong together, with the broker's own certificate first":
		"の鍵は、最初の証明書の鍵ではありません。対になる鍵と証明書を指定し、ブローカー自身の証明書を先頭に置いてください",
	"has a key with a passphrase; take that off with \"openssl pkey\", and guard the file by its permissions":
		"の鍵にはパスフレーズがあります。\"openssl pkey\" で外し、ファイルはアクセス権で保護してください",
	"has a damaged key; copy the file again":
		"の鍵は破損しています。ファイルをコピーし直してください",
	"has no line -----BEGIN PRIVATE KEY-----; set tls.key to the key's PEM file":
		"に -----BEGIN PRIVATE KEY----- の行がありません。tls.key に鍵の PEM ファイルを設定してください",
	"There is no setting \"{1}\"; did you mean \"{2}\"?":
		"設定 \"{1}\" は存在しません。\"{2}\" ではありませんか。",
	"It takes one address; leave out the others.":
		"指定できるアドレスは 1 つだけです。ほかは取り除いてください。",
	"It names no store; leave it empty for SQLite, or write it like postgresql://USER@HOST/DATABASE.":
		"ストアの指定が正しくありません。SQLite の場合は空にし、それ以外は postgresql://USER@HOST/DATABASE の形式で指定してください。",
	"cluster.listen needs a store that the nodes share; set store.url to a postgresql:// URL.":
		"cluster.listen には、ノード間で共有するストアが必要です。store.url に postgresql:// の URL を設定してください。",
	"\"{1}\" is no host name or address; write it like mq.example.com, with no port.":
		"\"{1}\" はホスト名でもアドレスでもありません。mq.example.com のように、ポートなしで指定してください。",
	"A source": "認証方法 (source)",
	"Nobody could log in without a source; use local.":
		"認証方法がないと誰もログインできません。local を指定してください。",
	"{1} is not UTF-8; save it in that encoding.":
		"{1} が UTF-8 ではありません。UTF-8 で保存してください。",
	"{1} cannot be \"{2}\"; use a whole number from {3}.":
		"{1} に \"{2}\" は指定できません。{+3} までの整数を指定してください。",
	"This line has a no-break space (U+00A0); replace it with a plain space.":
		"この行にノーブレークスペース (U+00A0) があります。通常のスペースに置き換えてください。",
	"This line is not text of at most {1} bytes; is this the right file?":
		"この行は {1} バイト以内のテキストではありません。正しいファイルか確認してください。",
	"{1} is set on line {2} as well; keep one of the two.":
		"{1} は {2} 行目にも設定されています。どちらか一方だけを残してください。",
	"\"{1}\" could be a comment or a part of {2}; put the whole value in quotes, or the comment on a line of its own.":
		"\"{1}\" がコメントなのか {2} の一部なのか判別できません。値全体を引用符で囲むか、コメントを別の行にしてください。",
	"Expected \"key = value\" or \"[section]\".":
		"\"key = value\" または \"[section]\" の形式で書いてください。",
	"{1}, line {2}: {3}": "{1} の {2} 行目: {+3}",
	"--set {1} has no value; write --set KEY=VALUE.":
		"--set {1} に値がありません。--set KEY=VALUE の形式で指定してください。",
	"{1} cannot be set in {2}; move it to the configuration file.":
		"{1} は {2} には設定できません。設定ファイルに移してください。",
	"A value is too long to be stored, or has a line break or quotes that a configuration file cannot hold; choose another.":
		"値が長すぎて保存できないか、設定ファイルに書けない改行や引用符を含んでいます。別の値にしてください。",
	expires: "期限が切れます",
	expired: "期限が切れました",
	observe: "参照",
	administer: "システム管理",
	search: "検索",
	connect: "接続",
	"{1} to {2}": "{1} から {2}",
	"{1} holds more messages than expected, {2} and not {3}, so it was not deleted; confirm the new count, or pause its producers first.":
		"{+1} のメッセージが想定の {3} 件より多い {2} 件のため、削除していません。新しい件数を確認するか、先にプロデューサーを一時停止してください。",
	"{1} has more durable subscriptions than expected, {2} and not {3}, so it was not deleted; confirm the new count.":
		"{+1} の永続サブスクリプションが想定の {3} 件より多い {2} 件のため、削除していません。新しい件数を確認してください。",
};
