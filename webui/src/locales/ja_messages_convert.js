/**
 * The sentences on converting ActiveMQ's configuration and declaring users in Japanese, by their
 * templates.
 * @type {Record<string, string>}
 */
export const CONVERT_MESSAGES = {
	"No admin would be left who can log in; keep this one, or declare another with a password.":
		"ログインできる管理者がいなくなります。このユーザーを管理者のままにするか、パスワードのある別の管理者を宣言してください。",
	"These rights could not be read, so they give no grant; add the grants to the users by hand.":
		"この権限は読み取れなかったため、何も付与されません。ユーザーに手動で権限を付与してください。",
	"Advisory topics need no grant. A user gets the advisories of the destinations that it is granted.":
		"アドバイザリトピックに権限の付与は不要です。ユーザーは、権限のある宛先のアドバイザリを受け取ります。",
	"Creating a virtual topic's queue also needs consume on the topic; declare the queues, or add that grant.":
		"仮想トピックのキューを作成するには、トピックの受信権限も必要です。キューを宣言するか、その権限を追加してください。",
	"The right admin has no counterpart: whoever may use a destination may create it, and only an operator deletes one. To stop clients from creating any, set destinations.auto_create to false.":
		"admin 権限に相当するものはありません。宛先を使えるユーザーはそれを作成でき、削除できるのはオペレーターだけです。クライアントに作成させないためには、destinations.auto_create を false にしてください。",
	"A user gets only its first {1} grants; combine the entries of the map with wildcards.":
		"ユーザーに付与されるのは最初の {1} 件の権限だけです。マップのエントリーをワイルドカードでまとめてください。",
	"To require clients' certificates, set tls.client_ca to a PEM file of their authorities, and turn on tls.require_client_certificate.":
		"クライアント証明書を必須にするには、認証局の PEM ファイルを tls.client_ca に設定し、tls.require_client_certificate を有効にしてください。",
	"A port has no name and no protocol of its own, and accepts every protocol; clients keep their addresses.":
		"ポートには名前も固有のプロトコルもなく、どのプロトコルも受け付けます。クライアントの接続先はそのままで構いません。",
	"This also covers DLQ, which is Penstock's default dead-letter queue; if these users must not see others' dead letters, set dead_letter_queue to another queue.":
		"これは Penstock の既定のデッドレターキューである DLQ も対象にします。これらのユーザーにほかのデッドレターを見せたくない場合は、dead_letter_queue を別のキューにしてください。",
	"A port takes no options, so \"{1}\" is left out; look for a setting that does the same.":
		"ポートにはオプションがないため、\"{1}\" は引き継がれません。同じ働きの設定を探してください。",
	"Penstock does not serve this transport; have its clients use TCP or a WebSocket on a port of listen.messaging.":
		"このトランスポートには対応していません。クライアントは listen.messaging のポートに TCP か WebSocket で接続してください。",
	"Only some ports have maximumConnections; set limits.connections, which is for all ports together.":
		"maximumConnections が一部のポートにしかありません。全ポートの合計である limits.connections を設定してください。",
	"A destination takes bodies of up to 64 MiB, whatever maxFrameSize was; for larger ones, raise max_message_bytes in a policy.":
		"maxFrameSize にかかわらず、宛先が受け付ける本文は 64 MiB までです。それより大きい場合は、ポリシーで max_message_bytes を上げてください。",
	"The value is not a number; correct it, and convert again.":
		"値が数値ではありません。修正して、もう一度変換してください。",
	"Penstock keeps waiting messages on disk, and uses at most half of the machine's memory; limits.memory_bytes sets another bound.":
		"Penstock は待機中のメッセージをディスクに置き、メモリはマシンの半分までしか使いません。別の上限は limits.memory_bytes で設定できます。",
	"The attribute {1} is missing; add it, and convert again.":
		"属性 {1} がありません。追加して、もう一度変換してください。",
	"The value is neither true nor false; correct it, and convert again.":
		"値が true でも false でもありません。修正して、もう一度変換してください。",
	"The files have more than {1} bytes together; convert them in parts.":
		"ファイルの合計が {1} バイトを超えています。分けて変換してください。",
	"The file has no <broker> element; give the activemq.xml of ActiveMQ Classic.":
		"ファイルに <broker> 要素がありません。ActiveMQ Classic の activemq.xml を指定してください。",
	"The report would have more than {1} notes; convert the file in parts.":
		"レポートの項目が {1} 件を超えます。ファイルを分けて変換してください。",
	"Only the first {1} names of a list are converted; split the entry.":
		"リストのうち変換されるのは最初の {1} 件の名前だけです。エントリーを分けてください。",
	"The entry has no usable queue or topic, so all of it is left out. Temporary destinations follow the policies on > and need no grant.":
		"使える queue も topic もないため、このエントリーはすべて除外されます。一時的な宛先には > のポリシーが適用され、権限の付与は不要です。",
	"There are more than {1} entries; combine them with wildcards.":
		"エントリーが {1} 件を超えています。ワイルドカードでまとめてください。",
	"An earlier entry is for the same destinations, and only that one is converted; make one entry of the two.":
		"同じ宛先のエントリーが前にあり、そちらだけが変換されます。2 つを 1 つのエントリーにまとめてください。",
	"Some names match both this entry and \"{1}\". Penstock prefers the pattern whose first wildcard comes later, and ActiveMQ may not; add a policy for those names if it matters.":
		"このエントリーと \"{1}\" の両方に一致する名前があります。Penstock は最初のワイルドカードが後ろにあるパターンを優先しますが、ActiveMQ は異なる場合があります。必要なら、それらの名前用のポリシーを追加してください。",
	"Penstock has its own store, in the directory that --data names. Stored messages are not converted; move them with a bridge.":
		"Penstock は --data で指定したディレクトリに独自のストアを持ちます。保存済みのメッセージは変換されないため、ブリッジで移してください。",
	"For a store in a database, set store.url to a PostgreSQL database. Stored messages are not converted; move them with a bridge.":
		"データベースに保存するには、store.url に PostgreSQL のデータベースを設定してください。保存済みのメッセージは変換されないため、ブリッジで移してください。",
	"For failover, run a cluster on PostgreSQL, with store.url and cluster.listen.":
		"フェイルオーバーには、store.url と cluster.listen を設定して PostgreSQL 上でクラスターを動かしてください。",
	"Each producer decides whether its messages are persistent, and those survive a restart; set the delivery mode in the clients.":
		"メッセージを永続化するかどうかはプロデューサーが決め、永続メッセージは再起動後も残ります。配信モードはクライアントで設定してください。",
	"Penstock joins no network of brokers; run a cluster in its place, or define a bridge for each destination that must reach another broker.":
		"Penstock はブローカーのネットワークには参加しません。代わりにクラスターを動かすか、ほかのブローカーに届ける宛先ごとにブリッジを定義してください。",
	"Clients do not discover brokers; list every node in their failover URL.":
		"クライアントはブローカーを自動検出しません。failover の URL にすべてのノードを列挙してください。",
	"Penstock reads no Java key store; export the certificate and key as PEM, and set tls.certificate and tls.key, and tls.client_ca for a trust store.":
		"Penstock は Java のキーストアを読みません。証明書と鍵を PEM で書き出して tls.certificate と tls.key に設定し、トラストストアは tls.client_ca に設定してください。",
	"There is no JMX; monitor through /metrics, the REST API or the read-only /api/jolokia.":
		"JMX はありません。監視には /metrics、REST API、または読み取り専用の /api/jolokia を使ってください。",
	"The console is built in; set listen.http or listen.https for its address.":
		"コンソールは組み込まれています。アドレスは listen.http または listen.https で設定してください。",
	"Imported files are not read; copy what they add to the broker into this file, and convert again.":
		"インポートされるファイルは読み込まれません。ブローカーに関する内容をこのファイルに写して、もう一度変換してください。",
	"Placeholders are resolved from the property files that are given with this file, and the files named here are not read.":
		"プレースホルダーは、このファイルと一緒に指定したプロパティファイルから解決されます。ここに書かれたファイルは読み込まれません。",
	"This concerns only how ActiveMQ runs in Java and Spring.":
		"ActiveMQ を Java と Spring で動かすためだけの設定です。",
	"Penstock runs no Java code; if this matters to clients, run it as an application of its own.":
		"Penstock は Java のコードを実行しません。クライアントに必要であれば、独立したアプリケーションとして動かしてください。",
	"Only the first broker is converted; put this one in a file of its own.":
		"変換されるのは最初のブローカーだけです。このブローカーは別のファイルに分けてください。",
	"This is built in and always on.":
		"この機能は組み込まれており、常に有効です。",
	"All that is stored counts toward limits.disk_bytes, and limits.disk_free_bytes keeps room on the disk.":
		"保存されるデータはすべて limits.disk_bytes の対象で、ディスクの空きは limits.disk_free_bytes で確保されます。",
	"A backlog goes to disk, so no destination has a limit on memory; to bound one, set max_messages or max_bytes, and limit_behavior for what happens then.":
		"滞留したメッセージはディスクに置かれるため、宛先ごとのメモリ上限はありません。量を制限するには max_messages か max_bytes を、上限での動作は limit_behavior を設定してください。",
	"This tunes ActiveMQ's internals, and Penstock needs no counterpart.":
		"ActiveMQ の内部を調整する設定で、Penstock には不要です。",
	"Each client chooses its own prefetch; set it in the client's URL, or in a connection factory.":
		"プリフェッチは各クライアントが決めます。クライアントの URL か接続ファクトリーで設定してください。",
	"Dispatch starts at once, and consumers take turns; to keep order, set max_active_consumers to 1, or ordered on a queue.":
		"配信はすぐに始まり、コンシューマーに順番に配られます。順序を保つには、max_active_consumers を 1 にするか、キューに ordered を設定してください。",
	"To close slow consumers, set ack_timeout_ms, or non_durable_stall_ms on a topic.":
		"遅いコンシューマーを切断するには、ack_timeout_ms を設定するか、トピックに non_durable_stall_ms を設定してください。",
	"Advisories cover only connections, destinations, consumers, producers, expiry and dead letters; for the rest, watch /metrics.":
		"アドバイザリの対象は、接続、宛先、コンシューマー、プロデューサー、期限切れ、デッドレターだけです。それ以外は /metrics で監視してください。",
	"Only a consumer that asks to be retroactive gets a topic's history, which history_messages bounds; set consumer.retroactive in the clients.":
		"トピックの履歴を受け取るのは retroactive を要求したコンシューマーだけで、履歴の量は history_messages で決まります。クライアントで consumer.retroactive を設定してください。",
	"To keep only the latest message for each value of a property, set last_value_key.":
		"プロパティの値ごとに最新のメッセージだけを残すには、last_value_key を設定してください。",
	"This has no effect on what the element around it is converted to.":
		"この設定は、それを含む要素の変換結果に影響しません。",
	"Dead letters do not expire; purge the dead-letter queue from time to time.":
		"デッドレターは期限切れになりません。デッドレターキューをときどきパージしてください。",
	"A topic has one dead-letter queue, and each dead letter names its subscription; filter them by origin.":
		"デッドレターキューはトピックごとに 1 つで、各デッドレターにサブスクリプションが記録されます。発生元で絞り込んでください。",
	"Dead letters are kept; to discard them, set dead_letter_queue to null in a policy.":
		"デッドレターは保持されます。破棄するには、ポリシーで dead_letter_queue を null にしてください。",
	"Redelivery delays have no random part; set redelivery_multiplier to spread retries out.":
		"再配信の遅延にランダムな幅はありません。再試行の間隔を広げるには redelivery_multiplier を設定してください。",
	"Queues are not mirrored by name; on each queue that needs it, set forward_to to a topic.":
		"キューが名前によって自動でミラーされることはありません。必要なキューごとに、forward_to にトピックを設定してください。",
	"The broker does not change a message's times; have the producers set a time to live.":
		"ブローカーはメッセージの時刻を変更しません。有効期間はプロデューサーで設定してください。",
	"Messages are not logged; the console shows connections and messages, and log.level sets how much else is logged.":
		"メッセージはログに記録されません。接続とメッセージはコンソールで確認でき、そのほかのログの量は log.level で設定できます。",
	"No file is watched; apply the definitions again after a change.":
		"ファイルは監視されません。変更したら、定義をもう一度適用してください。",
	"JAAS is not run; give users.properties and groups.properties with this file, or set auth.source to ldap or pam.":
		"JAAS は実行されません。このファイルと一緒に users.properties と groups.properties を指定するか、auth.source を ldap または pam にしてください。",
	"Set tls.client_ca, and create a user for the common name of each client's certificate.":
		"tls.client_ca を設定し、各クライアント証明書のコモンネームでユーザーを作成してください。",
	"Temporary destinations need no grant: only their owner consumes from them, and every user that may send can reply to them.":
		"一時的な宛先に権限の付与は不要です。受信できるのは所有者だけで、送信できるユーザーは誰でも返信できます。",
	"A message has JMSXUserID only if its producer sets it, and the broker then fills in the login; set it in the producers.":
		"JMSXUserID はプロデューサーが設定したメッセージにだけ付き、値はブローカーがログイン名に置き換えます。プロデューサーで設定してください。",
	"A durable subscription stays until it is deleted; bound its backlog with max_messages on the topic.":
		"永続サブスクリプションは削除されるまで残ります。滞留量はトピックの max_messages で制限してください。",
	"The converter knows no counterpart of this; check whether clients rely on it, and look for a setting or an attribute that does the same.":
		"これに相当するものは分かりません。クライアントが依存していないか確認し、同じ働きの設定や属性を探してください。",
	"The placeholder \"{1}\" has no value; give a property file that sets it, and convert again.":
		"プレースホルダー \"{1}\" に値がありません。それを設定するプロパティファイルを指定して、もう一度変換してください。",
	"The placeholders refer to themselves, or expand to too much text; write the value in place.":
		"プレースホルダーが自分自身を参照しているか、展開結果が大きすぎます。値を直接書いてください。",
	"Spring's expressions are not evaluated; write the value in place, and convert again.":
		"Spring の式は評価されません。値を直接書いて、もう一度変換してください。",
	"A placeholder's value is not UTF-8; set it in a property file.":
		"プレースホルダーの値が UTF-8 ではありません。プロパティファイルで設定してください。",
	"Dead letters go to a queue of that name, and never to a topic; consume them from the queue.":
		"デッドレターはその名前のキューに入り、トピックには送られません。キューから受信してください。",
	"References to beans are not followed; write the queue's name in place, and convert again.":
		"Bean への参照はたどりません。キュー名を直接書いて、もう一度変換してください。",
	"The limit is fixed, and assumes the default prefetch of {1}; adjust non_durable_max_messages if subscribers use another.":
		"上限は固定値で、既定のプリフェッチ {1} を前提にしています。サブスクライバーが別の値を使う場合は non_durable_max_messages を調整してください。",
	"A topic's history also ends at {1} messages, and at history_bytes, which is 1 MiB unless it is set; raise that for large messages.":
		"トピックの履歴は {1} 件までで、history_bytes (未設定なら 1 MiB) でも制限されます。メッセージが大きい場合はこれを上げてください。",
	"The setting destinations.idle_ms drops every idle destination that a client created, whatever its name; declare those that must stay.":
		"設定 destinations.idle_ms は、クライアントが作成した未使用の宛先を名前にかかわらず削除します。残す宛先は宣言してください。",
	"Queues and topics need different policies on \"{1}\", and a pattern has only one. That for queues is kept; set the attributes on the topics themselves.":
		"\"{1}\" ではキューとトピックに別々のポリシーが必要ですが、1 つのパターンにポリシーは 1 つだけです。キュー用を残したので、トピックには属性を直接設定してください。",
	"The first redelivery has no delay of its own, so the delays start at {1} ms; change redelivery_delay_ms if that does not suit.":
		"最初の再配信だけの遅延はないため、遅延は {1} ミリ秒から始まります。合わない場合は redelivery_delay_ms を変更してください。",
	"The scheduler is always on; to have a message delivered at once, send it without the AMQ_SCHEDULED_ properties.":
		"スケジューラーは常に有効です。すぐに配信するメッセージは、AMQ_SCHEDULED_ プロパティを付けずに送信してください。",
	"Advisories are always on, and are made only while a client listens; to limit what a user hears, give it grants.":
		"アドバイザリは常に有効で、受信するクライアントがいる間だけ作られます。ユーザーが受け取る範囲を絞るには、権限を付与してください。",
	"Messages of higher priority are always delivered first; to keep the order of sending, have the producers use one priority.":
		"優先度の高いメッセージが常に先に配信されます。送信順を保つには、プロデューサーで優先度をそろえてください。",
	"A consumer of higher priority is always served first; to have consumers take turns, remove consumer.priority from the clients.":
		"優先度の高いコンシューマーが常に優先されます。順番に配信するには、クライアントから consumer.priority を外してください。",
	"After a crash, the messages that were next in line are always flagged as redelivered; have consumers take the flag to mean a possible repeat.":
		"クラッシュの後、次に配信される予定だったメッセージには必ず再配信フラグが付きます。コンシューマーでは、このフラグを重複の可能性として扱ってください。",
	"A message that its producer resends is always dropped as a duplicate; send a new message for each copy that must arrive.":
		"プロデューサーが再送したメッセージは、常に重複として破棄されます。届ける必要のあるコピーは、それぞれ新しいメッセージとして送信してください。",
	"A queue with selector_aware remembers several selectors; to make it forget the old ones, turn that attribute off and on again.":
		"selector_aware のキューは複数のセレクターを記憶します。古いものを忘れさせるには、この属性をいったん無効にしてから有効に戻してください。",
	"A copy always names the destination that it was sent to as its original one; have consumers ignore that if they must not use it.":
		"コピーには常に、送信先の宛先が元の宛先として記録されます。使ってはならない場合は、コンシューマーで無視してください。",
	"A send always makes all of its copies or none; so that a full queue holds up no other, set its limit_behavior to remove_oldest.":
		"送信では常に、すべてのコピーが作られるか、1 つも作られないかのどちらかです。満杯のキューがほかを止めないようにするには、その limit_behavior を remove_oldest にしてください。",
	"A message that a JMS client reports as delivered no longer counts toward its prefetch; to hold one at a time, use a prefetch of 0.":
		"JMS クライアントが配信済みと報告したメッセージは、プリフェッチに数えられなくなります。1 件ずつ受け取るには、プリフェッチを 0 にしてください。",
	"A message always expires on time, even if nobody consumes; to keep it, send it without a time to live.":
		"メッセージは、受信されなくても常に期限どおりに失効します。残すには、有効期間を付けずに送信してください。",
	"An idle destination that a client created is dropped after destinations.idle_ms; declare those that must stay.":
		"クライアントが作成した宛先は、使われないまま destinations.idle_ms が過ぎると削除されます。残す必要のあるものは宣言してください。",
	"A message that a bridge brings is copied like any other; bridge either the topic or its queues, and not both.":
		"ブリッジが運んだメッセージも、ほかと同じようにコピーされます。トピックとそのキューのどちらか一方だけをブリッジしてください。",
	"Where prioritizedMessages is not set, ActiveMQ ignores priorities, whereas Penstock always delivers the higher first; to keep the order of sending, have the producers use one priority.":
		"prioritizedMessages を設定していない宛先では ActiveMQ は優先度を無視しますが、Penstock は常に優先度の高いものから配信します。送信順を保つには、プロデューサーで優先度をそろえてください。",
	"This turns off the default virtual topics, but in Penstock the queues Consumer.*.VirtualTopic.> always get their topics' messages; rename any such queue that must not.":
		"これは既定の仮想トピックを無効にしますが、Penstock ではキュー Consumer.*.VirtualTopic.> が常にトピックのメッセージを受け取ります。受け取ってはならないキューは名前を変えてください。",
	"Advisory topics are open to every group, and a user gets the advisories of the destinations that it is granted; narrow those grants if that is too much.":
		"アドバイザリトピックはどのグループにも開かれており、ユーザーは権限のある宛先のアドバイザリを受け取ります。広すぎる場合は、その権限を絞ってください。",
	"Another plugin may be checking the clients that have no login; give those clients a user.":
		"ログインしないクライアントを、別のプラグインが検査している可能性があります。そのクライアントにはユーザーを用意してください。",
	"The delay also grows during a Java client's own redeliveries, so it starts lower. For clients that make none, set redelivery_delay_ms to {1} and redelivery_multiplier to {2}.":
		"遅延は Java クライアント自身の再配信の間にも伸びるため、小さい値から始まります。自分で再配信しないクライアントには、redelivery_delay_ms を {1}、redelivery_multiplier を {2} にしてください。",
	"max_redeliveries is {1}, since it includes the {2} that a Java client makes by default. For clients that make none, such as those of STOMP and AMQP, set it to {3}.":
		"max_redeliveries は、Java クライアントが既定で行う {2} 回を含めて {1} になります。STOMP や AMQP など、自分で再配信しないクライアントには {3} にしてください。",
	"Penstock's own administrator has that name, and stays as it is; give these clients a user of another name.":
		"その名前は Penstock 自身の管理者が使っており、変更されません。これらのクライアントには別の名前のユーザーを用意してください。",
	"User \"{1}\" is left out. {2}":
		"ユーザー \"{1}\" は除外されます。{+2}",
	"The password of \"{1}\" is unknown, encrypted, or shorter than 8 characters, so the user gets none; set one after applying.":
		"\"{1}\" のパスワードは不明か、暗号化されているか、8 文字未満のため設定されません。適用後に設定してください。",
	"User \"{1}\" has the subject of a certificate, so it gets no password. A certificate logs in as the user of its common name; rename the user if that differs.":
		"ユーザー \"{1}\" には証明書のサブジェクトが指定されているため、パスワードは設定されません。証明書ではコモンネームと同じ名前のユーザーとしてログインします。名前が異なる場合はユーザー名を変更してください。",
	"Only this plugin's users could log in, so those of users.properties are left out.":
		"ログインできたのはこのプラグインのユーザーだけのため、users.properties のユーザーは除外されます。",
	"The authorization map gives its groups and users more than {1} rights; combine its entries with wildcards.":
		"認可マップがグループとユーザーに与える権限が {1} 件を超えています。エントリーをワイルドカードでまとめてください。",
	"ActiveMQ applies an entry to only one of queue, topic, tempQueue and tempTopic, so this one is left out; give each its own entry.":
		"ActiveMQ は 1 つのエントリーを queue、topic、tempQueue、tempTopic のいずれか 1 つにしか適用しないため、このエントリーは除外されます。それぞれ別のエントリーに分けてください。",
	"With auth.anonymous, a client without a login could use every destination, which the map does not allow; give those clients a user.":
		"auth.anonymous ではログインのないクライアントがすべての宛先を使えますが、マップはそれを許可していません。それらのクライアントにユーザーを用意してください。",
	"The users' groups are unknown, so they get no grant; give groups.properties too, and convert again.":
		"ユーザーのグループが分からないため、権限は付与されません。groups.properties も指定して、もう一度変換してください。",
	"This broker asks for no login, and Penstock does unless auth.anonymous is on. It is safer to leave that off, and give each application a user.":
		"このブローカーはログインを求めませんが、Penstock は auth.anonymous が有効でない限りログインを求めます。無効のままにして、アプリケーションごとにユーザーを用意するほうが安全です。",
	"The options after the question mark are left out; have the clients give them.":
		"疑問符の後のオプションは引き継がれません。クライアントで指定してください。",
	"A message cannot be forwarded to a wildcard, or back to where it came from; name other destinations in forward_to.":
		"ワイルドカードや転送元にはメッセージを転送できません。forward_to には別の宛先を指定してください。",
	"\"{1}\" also sets {2} for some of these destinations, and only one value applies to each; combine the two by hand.":
		"\"{1}\" もこれらの宛先の一部に {2} を設定していますが、各宛先に適用される値は 1 つだけです。手動で 1 つにまとめてください。",
	"A message that is forwarded nowhere stays in this destination, where ActiveMQ drops it; consume those, or limit them with max_messages.":
		"どこにも転送されないメッセージは、ActiveMQ では破棄されますが、この宛先に残ります。受信するか、max_messages で制限してください。",
	"A virtual topic's queues are known by a prefix alone; rename them, or list them in the topic's forward_to.":
		"仮想トピックのキューはプレフィックスだけで判別されます。キューの名前を変えるか、トピックの forward_to に列挙してください。",
	"The file's entities expand to more than {1} bytes; write their text in place.":
		"ファイルのエンティティを展開すると {1} バイトを超えます。内容を直接書いてください。",
	"The XML nests more than {1} levels deep; remove what is not the broker's.":
		"XML の入れ子が {1} 段を超えています。ブローカー以外の部分を取り除いてください。",
	"The XML has more than {1} elements; convert it in parts.":
		"XML の要素が {1} 個を超えています。分けて変換してください。",
	"Line {1} refers to an external entity or DTD, which is never loaded; put its text in the file, or remove the reference.":
		"{1} 行目が外部エンティティまたは外部 DTD を参照していますが、読み込まれません。内容をファイルに書くか、参照を取り除いてください。",
	"The file is not well-formed XML at line {1} ({2}); correct it there.":
		"{1} 行目が正しい XML ではありません ({2})。その箇所を修正してください。",
	"{1} must be a file's content in base64.":
		"{1} にはファイルの内容を base64 で指定してください。",
	"properties must be a list.":
		"properties はリストで指定してください。",
};
