"""Messages in the outbox, between a queue on one node and a queue on another."""

import signal

import pytest

from support.broker import Broker
from support.cluster import PATIENT
from support.postgres import shared_server
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]
RECORD_OUTBOX = 15


def test_check_counts_the_reference_of_a_message_between_two_nodes(start_cluster, tmp_path):
    cluster = start_cluster(PATIENT, names="ab")
    schema = cluster.url.rpartition("schema=")[2]
    in_outbox = f"SELECT count(*) FROM {schema}.records WHERE kind = {RECORD_OUTBOX}"
    letters = cluster.queue_on(cluster[1], "letters")
    orders = cluster.queue_on(cluster[0], max_redeliveries=0, dead_letter_queue=letters)
    cluster[0].send(orders, "poison")
    consumer = cluster[0].consumer(orders)
    frame = consumer.receive()
    tool = Broker(tmp_path / "tool")

    cluster[1].send_signal(signal.SIGSTOP)
    try:
        consumer.write("NACK", {"id": frame.headers["ack"]})
        until(lambda: shared_server().sql(in_outbox) == "1")
        for_store = tool.cli("store", "check", f"--set=store.url={cluster.url}")
        tool.cli("store", "backup", tmp_path / "backup", f"--set=store.url={cluster.url}")
    finally:
        cluster[1].send_signal(signal.SIGCONT)

    assert "is sound" in for_store
    assert "is sound" in tool.cli("store", "check", tmp_path / "backup")
    until(lambda: cluster[0].bodies(letters) == ["poison"])
