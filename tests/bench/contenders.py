"""The brokers that the benchmarks compare: the peers, and Penstock behind the same interface."""

import time

from bench.measuring import run_job
from bench.nats import Nats, UnsyncedNats
from support.broker import Broker
from support.peer_brokers import ActiveMq6, Artemis, ArtemisWithAmqp, PeerBroker, Rabbit


class Penstock(PeerBroker):
    """Has its defaults, except a cheap password hash, which would count as CPU for messages."""

    name = "Penstock"
    settings = ()

    def offer_tls(self):
        super().offer_tls()
        listener = f"listen.messaging_tls=127.0.0.1:{self.tls_port}"
        self.settings = [*self.settings, listener, *self.certificate.settings()]

    def launch(self):
        self.openwire_port = self.amqp_port = self.port
        self.broker = Broker(self.home, f"listen.messaging=127.0.0.1:{self.port}", *self.settings)
        self.broker.start()
        self.process = self.broker.process

    def stop(self):
        self.broker.stop()

    def depth(self, queue):
        return self.broker.call("GET", f"queues/{queue}").depth

    def move(self, source, target):
        self.broker.call("PUT", f"queues/{target}", {})
        start = time.perf_counter()
        run_job(self.broker, source, "move", to=target, auto_pause=True)
        return time.perf_counter() - start


CONTENDERS = [Penstock, ActiveMq6, Artemis, Rabbit, Nats, UnsyncedNats]
AMQP_CONTENDERS = [Penstock, ArtemisWithAmqp]
