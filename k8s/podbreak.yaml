# podbreak's MCP server, for the pods of its own namespace. It passes the `restricted` Pod Security level.
# docs/policy.md has the steps: it needs the image of images/podbreak, the Role of roles/debug.yaml, and a token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podbreak
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podbreak
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: podbreak-debug }
subjects:
  - { kind: ServiceAccount, name: podbreak }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: podbreak-policy
data:
  policy.yaml: |
    effects:
      execute:
        action: approve
        reason: This runs code or sends a request in a live service.
    # These two keep calls out of podbreak's own processes and files, which hold its credentials.
    targets: [pod/*, deploy/*, sts/*, ds/*, job/*, svc/*, -l *]
    sources: [/source]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podbreak
spec:
  # Sessions live in the process, so there is never a second one.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: podbreak }
  template:
    metadata:
      labels: { app: podbreak }
    spec:
      serviceAccountName: podbreak
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: podbreak
          image: podbreak:1
          imagePullPolicy: IfNotPresent
          args:
            - mcp
            - --http=8765
            - --bind=0.0.0.0
            - --allowed-host=podbreak
            - --allowed-host=podbreak.$(NAMESPACE).svc
            - --allowed-host=podbreak.$(NAMESPACE).svc.cluster.local
            - --namespace=$(NAMESPACE)
            - --token-file=/etc/podbreak/token
            - --policy=/etc/podbreak/policy.yaml
            - --audit-log=/dev/stdout
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
          ports:
            - { name: mcp, containerPort: 8765 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            limits: { memory: 512Mi }
          readinessProbe:
            tcpSocket: { port: mcp }
            periodSeconds: 2
          volumeMounts:
            - { name: settings, mountPath: /etc/podbreak, readOnly: true }
      volumes:
        - name: settings
          projected:
            sources:
              - secret: { name: podbreak-token }
              - configMap: { name: podbreak-policy }
---
apiVersion: v1
kind: Service
metadata:
  name: podbreak
spec:
  selector: { app: podbreak }
  ports:
    - { port: 8765, targetPort: mcp }
