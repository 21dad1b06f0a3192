# Two replicas on a PostgreSQL that you provide. Push an image, name it below, and then:
#   kubectl create secret generic sluice --from-env-file=sluice.env
#   kubectl apply -f src/main/kubernetes/sluice.yaml
# sluice.env sets SLUICE_DATABASE_URL, SLUICE_API_KEYS, the provider and any other setting.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sluice
    spec:
      # The pause before SIGTERM, SLUICE_SHUTDOWN_GRACE, and the last writes after it.
      terminationGracePeriodSeconds: 620
      # Kubernetes would set SLUICE_PORT and the like, among Sluice's own settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
      containers:
        - name: sluice
          image: sluice:0.2.0
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - secretRef:
                name: sluice
          # Named, so that a pod does not start without them.
          env:
            - name: SLUICE_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: sluice
                  key: SLUICE_DATABASE_URL
            - name: SLUICE_API_KEYS
              valueFrom:
                secretKeyRef:
                  name: sluice
                  key: SLUICE_API_KEYS
          startupProbe:
            httpGet:
              path: /q/health/started
              port: http
            periodSeconds: 1
            failureThreshold: 120
          # Fails while the store cannot commit.
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          # Ignores the store: a restart would lose the answers that wait to be written.
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Time for the pod to leave the service's endpoints. Needs Kubernetes 1.30.
            preStop:
              sleep:
                seconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            # With an empty database URL, each pod would otherwise keep a queue of its own here and lose it.
            - name: no-data
              mountPath: /data
              readOnly: true
      volumes:
        - name: tmp
          emptyDir: {}
        - name: no-data
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: sluice
spec:
  selector:
    app.kubernetes.io/name: sluice
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sluice
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
