# One build, however often its pod is evicted: the next pod finds the key on the volume.
# Needs an image with mcptask, and a Secret named mcptask with MCPTASK_SERVER
# (an HTTP server) and MCPTASK_TOKEN.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mcptask-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: build-app
spec:
  backoffLimit: 6
  podFailurePolicy:
    rules:
      # Another pod would get the same answer. It can help after 5, 124 or a signal.
      - action: FailJob
        onExitCodes:
          operator: In
          values: [1, 2, 3, 4, 6, 7, 8]
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: mcptask
          image: mcptask # yours
          command: [mcptask, call, build, target=app, --key, build-app-1, --timeout, 2h, --jq, .data]
          envFrom:
            - secretRef:
                name: mcptask
          env:
            - name: MCPTASK_STATE_DIR
              value: /state
          volumeMounts:
            - name: state
              mountPath: /state
      volumes:
        - name: state
          persistentVolumeClaim:
            claimName: mcptask-state
