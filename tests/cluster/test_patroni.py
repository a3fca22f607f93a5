"""The recipe of docs/failover.md: machines fail under load, and nobody promotes by hand."""

import contextlib
import random
import subprocess

import pytest

from support.broker import Broker
from support.effort import SEED, effort
from support.outage import await_outage, await_recovery, metric
from support.patroni import three_machines
from support.waiting import until
from support.workload import QUEUES, Clients

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]

# `make test` shortens Patroni's timeouts. `make torture` runs with those of the page.
SHORTER = {"ttl: 20": "ttl: 7", "loop_wait: 2": "loop_wait: 1", "timeout: 8": "timeout: 3"}
FAILOVER_SECONDS = 150


class Site:
    def __init__(self, machines):
        self.machines = machines
        for machine in machines:
            machine.start_etcd()
        until(lambda: all(machine.has_etcd_quorum() for machine in machines))
        for machine in machines:
            machine.start_patroni()
        self.await_roles("async", "primary", "sync")
        subprocess.run(["sh", "-ec", machines[0].recipe("Run this once")], check=True)
        self.await_nodes()

    def running(self):
        return [machine for machine in self.machines if machine.patroni]

    def await_roles(self, *roles):
        """Waits until the machines that run have these roles, and returns them by role."""

        def by_role():
            found = {machine.role(): machine for machine in self.running()}
            return set(found) == set(roles) and found

        return until(by_role, FAILOVER_SECONDS)

    def await_nodes(self):
        def all_serve():
            for machine in self.running():
                machine.supervise()
            with contextlib.suppress(OSError, AssertionError):
                return all(
                    machine.node.request("GET", "/readyz").status == 200
                    and sum(node.slots for node in machine.node.items("nodes")) == 64
                    for machine in self.running()
                )

        until(all_serve, FAILOVER_SECONDS)

    def lose_primary_machine(self, roles):
        roles["primary"].power_off()
        assert self.await_roles("primary", "sync")["primary"] is not roles["primary"]

    def crash_primary(self, roles):
        roles["primary"].kill_postgres()
        until(lambda: roles["sync"].role() == "primary", FAILOVER_SECONDS)

    def lose_synchronous_machine(self, roles):
        roles["sync"].power_off()
        self.await_roles("primary", "sync")

    def lose_two_machines(self, roles):
        for role in ["primary", "sync"]:
            roles[role].power_off()
        for role in ["sync", "primary"]:
            roles[role].power_on()
        self.await_roles("async", "primary", "sync")

    def switch_over(self, roles):
        primary, candidate = roles["primary"].name, roles["sync"].name
        roles["async"].patronictl(
            "switchover", "--force", "--master", primary, "--candidate", candidate
        )
        until(lambda: roles["sync"].role() == "primary", FAILOVER_SECONDS)

    def repair(self):
        for machine in self.machines:
            if not machine.patroni:
                machine.power_on()
        roles = self.await_roles("async", "primary", "sync")
        self.await_nodes()
        return roles


def await_confirms(clients, count):
    enough = len(clients.history.bodies("confirmed")) + count
    until(lambda: len(clients.history.bodies("confirmed")) >= enough, FAILOVER_SECONDS)


def test_the_cluster_fails_over_by_itself_and_loses_nothing_confirmed(tmp_path):
    rng = random.Random(SEED)
    with three_machines(tmp_path, effort(SHORTER, {})) as machines:
        site = Site(machines)
        for queue in QUEUES:
            machines[0].node.create(queue, max_redeliveries=None)
        # Otherwise a consumer that reconnects to another node could overtake its old connection.
        for queue in ["for-stomp", "for-jms"]:
            machines[0].node.configure(queue, max_active_consumers=1)
        assert not [
            it for it in machines[0].node.call("GET", "broker").warnings if "store" in it.code
        ]
        others = [
            site.crash_primary,
            site.lose_synchronous_machine,
            site.switch_over,
            site.lose_two_machines,
        ]
        with contextlib.closing(Clients(lambda: rng.choice(site.running()).node)) as clients:
            clients.await_start()
            for fault in effort([], [site.lose_primary_machine, *others] * 2) + [
                site.lose_primary_machine
            ]:
                roles = site.repair()
                await_confirms(clients, rng.randrange(100, 300))
                fault(roles)
                site.await_nodes()
                await_confirms(clients, 100)
            clients.finish(site.running()[0].node)

        assert clients.history.faults() == {}
        assert clients.all_have_worked()
        print(len(clients.history.bodies("confirmed")), "confirmed")


def test_connections_that_were_idle_during_a_failover_report_no_second_outage(tmp_path, server):
    with Broker(tmp_path, f"store.url={server.url()}", "memory.cache_bytes=16KiB") as broker:
        bodies = [letter * 20_000 for letter in "abc"]
        broker.send("orders", *bodies)
        server.stop()
        await_outage(broker, "store_away")
        server.start()
        await_recovery(broker)

        broker.send("others", "written")
        assert broker.bodies("orders") == bodies
        assert metric(broker, "store_outages_total") == 1
