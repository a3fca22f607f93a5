apiVersion: v2
name: penstock
description: The Penstock message broker, as one broker on a volume or as a cluster on PostgreSQL.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.25.0-0"
keywords: [message-broker, jms, amqp, stomp, mqtt]
