# Has KEDA run one pod of the Deployment `order-worker` for each 100 messages in the queue `orders`.
# It is for the release `mq` in the namespace `default`. docs/kubernetes.md says how to make the token.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: penstock
spec:
  secretTargetRef:
    - {parameter: token, name: penstock-keda, key: token}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: order-worker
spec:
  scaleTargetRef:
    name: order-worker
  minReplicaCount: 0
  maxReplicaCount: 20
  triggers:
    - type: metrics-api
      metadata:
        url: https://mq-penstock.default.svc:9743/api/v1/queues/orders
        # The depth includes messages that are with a consumer, so a busy worker is not scaled away.
        valueLocation: depth
        targetValue: "100"
        authMode: bearer
      authenticationRef:
        name: penstock
