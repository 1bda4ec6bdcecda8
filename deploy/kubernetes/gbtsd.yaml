# Not run on a cluster: only checked against Kubernetes' schemas. docs/operation.md says what it needs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gbtsd
spec:
  selector:
    matchLabels: {app: gbtsd}
  strategy:
    # There may be no spare card for an extra pod.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      labels: {app: gbtsd} # alerts.yml knows a pod that never started by this
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9550"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: gbtsd
          image: gbts:0.3.0
          args:
            - --backend=cuda
            - --geometry=/etc/gbts/detector/detector.gbts
            - --secret-key=/etc/gbts/keys/server.secret
            - --allowed-keys=/etc/gbts/keys/clients.public
            - --listen=tcp://0.0.0.0:5550
            - --http=0.0.0.0:9550
            - --control=/run/gbts/control
          ports:
            - {name: gbts, containerPort: 5550}
            - {name: http, containerPort: 9550}
          resources:
            requests: {cpu: "8", memory: 8Gi}
            limits: {nvidia.com/gpu: "1", memory: 16Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: detector, mountPath: /etc/gbts/detector, readOnly: true}
            - {name: keys, mountPath: /etc/gbts/keys, readOnly: true}
            - {name: run, mountPath: /run/gbts}
      volumes:
        # A geometry can be larger than a ConfigMap may be.
        - name: detector
          persistentVolumeClaim: {claimName: gbts-detector, readOnly: true}
        - name: keys
          secret: {secretName: gbts-keys, defaultMode: 288} # 0440
        - name: run
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: gbtsd
spec:
  selector: {app: gbtsd}
  ports:
    - {name: gbts, port: 5550, targetPort: gbts}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gbtsd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: gbtsd}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gbtsd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gbtsd}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Pods
      pods:
        metric: {name: mean_queue_seconds} # made by adapter-rules.yaml
        target: {type: AverageValue, averageValue: 2m} # 2 ms
  behavior:
    # Queue time grows far faster than the load, so the number of pods must not follow it in proportion.
    scaleUp:
      policies:
        - {type: Pods, value: 1, periodSeconds: 240} # the metric's window, which must see a new pod's effect
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
