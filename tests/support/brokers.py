"""Receivers for the channels that feed other systems: librdkafka's mock cluster, and a real Redis."""

import logging
from uuid import uuid4

import confluent_kafka
import redis

from tests.support.chat_services import TOKEN
from tests.support.waiting import free_port


class KafkaTopic:
    """The cluster lives in a client of its own, and serves others over TCP."""

    def __init__(self):
        self.violations, self.trouble, self._topic = [], None, uuid4().hex
        self._host = confluent_kafka.Producer({"test.mock.num.brokers": 1, "logger": logging.Logger("kafka")})
        [broker] = self._host.list_topics(self._topic, timeout=30).brokers.values()
        self._address = f"{broker.host}:{broker.port}"

    @property
    def definition(self):
        down = {"brokers": f"127.0.0.1:{free_port()}", "config": {"message.timeout.ms": 300, "client.id": TOKEN}}
        troubles = {None: {}, "down": down, "busy": down, "refuse": {"config": {"security.protocol": TOKEN}}}
        return {"type": "kafka", "brokers": self._address, "topic": self._topic} | troubles[self.trouble]

    @property
    def records(self):
        options = {"bootstrap.servers": self._address, "group.id": "test", "enable.partition.eof": True}
        consumer = confluent_kafka.Consumer(options | {"fetch.wait.max.ms": 10, "enable.auto.commit": False})
        partitions = consumer.list_topics(self._topic, timeout=30).topics[self._topic].partitions
        consumer.assign([confluent_kafka.TopicPartition(self._topic, number, 0) for number in partitions])
        records, ended = [], 0
        while ended < len(partitions):
            record = consumer.poll(30)
            ended += bool(record.error())
            records += [] if record.error() else [record]
        consumer.close()
        return records

    @property
    def texts(self):
        return [record.value().decode() for record in self.records]

    def close(self):
        del self._host


class RedisStream:
    def __init__(self, server):
        self.violations, self.trouble, self._stream, self._port = [], None, uuid4().hex, server.port
        self.client = redis.Redis(port=server.port, host="127.0.0.1", decode_responses=True)
        self.client.execute_command("ACL", "SETUSER", "warden", "on", f">{TOKEN}", "~*", "+@all")

    @property
    def definition(self):
        port = free_port() if self.trouble in ("down", "busy") else self._port
        user = "stranger" if self.trouble == "refuse" else "warden"
        return {"type": "redis", "url": f"redis://{user}:{TOKEN}@127.0.0.1:{port}/0", "stream": self._stream}

    @property
    def entries(self):
        return [fields for _, fields in self.client.xrange(self._stream)]

    @property
    def texts(self):
        return [fields["event"] for fields in self.entries]

    def close(self):
        self.client.close()
