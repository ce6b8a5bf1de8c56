# Enough for everything but `run --copy`. Like any Role with pods/exec, it can run any code in the namespace's pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podbreak-debug
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # To find the pods of a target. Drop the kinds that nobody will name.
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  # A WebSocket opens with `get`. From Kubernetes 1.35 it takes `create` as well.
  - apiGroups: [""]
    resources: [pods/exec, pods/portforward]
    verbs: [get, create]
  # Only for --allow-helper.
  - apiGroups: [""]
    resources: [pods/ephemeralcontainers]
    verbs: [patch]
