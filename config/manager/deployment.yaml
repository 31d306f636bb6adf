apiVersion: apps/v1
kind: Deployment
metadata:
  name: poolwright
  namespace: poolwright-system
  labels:
    app.kubernetes.io/name: poolwright
    app.kubernetes.io/component: main
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: poolwright
      app.kubernetes.io/component: main
  template:
    metadata:
      labels:
        app.kubernetes.io/name: poolwright
        app.kubernetes.io/component: main
    spec:
      serviceAccountName: poolwright
      # Time to finish the vCenter writes in flight and log out.
      terminationGracePeriodSeconds: 60
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: poolwright
              app.kubernetes.io/component: main
      containers:
        - name: poolwright
          image: localhost/poolwright:dev
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect=true
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # Go collects harder as it nears the container's limit, in place of being killed there.
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
            # Most of the heap is caches, so it may grow by half between collections, where Go lets it double.
            - name: GOGC
              value: "50"
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8443}
            - {name: health, containerPort: 8081}
          # On a starved node the start can take minutes, and a restart would only begin it again.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: webhook-cert
              mountPath: /tmp/k8s-webhook-server/serving-certs
              readOnly: true
      volumes:
        - name: webhook-cert
          secret:
            secretName: poolwright-webhook-cert
