# Enough for `podbreak get`, `logs` and `plan`. It cannot run anything in a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podbreak-plan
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
